#pragma once

// Internal to the approximation, and so free to use Eigen.

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "hessian/cholesky.hpp"
#include "stemcrown/core/branch_hessian.hpp"

namespace stemcrown {

/// What a Hessian says of the precision of its branch lengths, and whether a quadratic can serve.
class LengthInformation {
 public:
  /// The block must outlive this object.
  explicit LengthInformation(const BranchHessian& block);

  /// Integrates over the model's parameters. `model_rows` has the second derivatives in each of
  /// them, and then in each length and each of them.
  void free_model(const Eigen::MatrixXd& model_rows);

  /// Each length's standard error, were all else known. It is the unit of the next two.
  const Eigen::VectorXd& errors() const { return errors_; }
  /// The first derivatives: 0, or negative where the best length is 0.
  const Eigen::VectorXd& slopes() const { return slopes_; }
  /// Minus the second derivatives. Positive definite, if no branch is entangled.
  const Eigen::MatrixXd& matrix() const { return matrix_; }

  /// The branches, worst first, whose lengths are so uncertain and so tied to others that a
  /// quadratic would move their ends by more than this share of their distance from the tips.
  std::vector<int> entangled(double tolerance) const;

 private:
  bool invert();

  const BranchHessian& block_;
  Eigen::VectorXd errors_;
  Eigen::VectorXd slopes_;
  Eigen::MatrixXd matrix_;
  std::optional<Cholesky> factor_;  // Of the matrix as it was made.
  Eigen::VectorXd variances_;
  bool is_definite_ = false;
};

}  // namespace stemcrown
