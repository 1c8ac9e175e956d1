#pragma once

// Internal to the approximation, and so free to use Eigen.

#include <Eigen/Core>

namespace stemcrown {

/// The Cholesky factor of a large symmetric matrix. Eigen's own is built for the oldest processor,
/// and so takes several times as long.
class Cholesky {
 public:
  explicit Cholesky(Eigen::MatrixXd symmetric);

  /// Whether the matrix is positive definite. The rest needs that.
  bool exists() const { return exists_; }
  Eigen::MatrixXd solve(Eigen::MatrixXd right) const;
  Eigen::VectorXd inverse_diagonal() const;

 private:
  void eliminate(Eigen::Ref<Eigen::MatrixXd> columns, Eigen::Index from, Eigen::Index first) const;
  void divide(Eigen::Ref<Eigen::MatrixXd> columns, Eigen::Index first) const;

  Eigen::MatrixXd upper_;  // The matrix is its transpose times itself.
  bool exists_ = true;
};

}  // namespace stemcrown
