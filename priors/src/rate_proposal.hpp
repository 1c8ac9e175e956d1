#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

namespace stemcrown {

/// A distribution from which to take the points of an integral: an equal mixture of bells, each
/// the linear image of independent logistic variables.
///
/// The target is at most a multiple of the prior, whose tails are lighter. So weights are
/// bounded and vanish smoothly at the faces of the unit cube, which makes the integrand periodic.
class RateProposal {
 public:
  /// The bells of a mixture. A power of two, so that each can have a whole lattice.
  static constexpr int kBells = 8;

  /// One bell, for independent normal variables about 0 with these standard deviations.
  explicit RateProposal(std::span<const double> spreads);

  /// Both are fitted to the columns of `sample`, whose weights sum to 1. A mixture can follow a
  /// bent ridge, and one of its bells is wide, to find what the sample has missed.
  static RateProposal one_bell(const Eigen::MatrixXd& sample, const Eigen::VectorXd& weights);
  static RateProposal mixture(const Eigen::MatrixXd& sample, const Eigen::VectorXd& weights);

  int bell_count() const { return static_cast<int>(bells_.size()); }
  /// Maps the uniform distribution on the open unit cube to one of the bells.
  Eigen::VectorXd place(int bell, std::span<const double> uniform) const;
  /// At each column.
  Eigen::VectorXd log_density(const Eigen::MatrixXd& points) const;

 private:
  struct Bell {
    Eigen::VectorXd mean;
    Eigen::MatrixXd factor;  // The Cholesky factor of the covariance that it is to cover.

    Eigen::MatrixXd standardise(const Eigen::MatrixXd& points) const;
    double log_volume() const { return factor.diagonal().array().log().sum(); }
  };

  explicit RateProposal(std::vector<Bell> bells) : bells_(std::move(bells)) {}
  static Bell fit_bell(const Eigen::MatrixXd& sample, const Eigen::VectorXd& weights,
                       const Eigen::MatrixXd& guess, double guess_weight);

  std::vector<Bell> bells_;
};

}  // namespace stemcrown
