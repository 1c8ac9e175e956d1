#pragma once

#include <Eigen/Core>
#include <span>

#include "stemcrown/core/random.hpp"

namespace stemcrown::moves {

/// Turns standard scores towards a fresh draw, by an angle of which pi / 2 forgets their direction.
/// Returns the log Hastings ratio. The draw has the tails of Student's t, since a chain would stick
/// wherever its target has heavier tails than its proposal.
double turn_scores(std::span<double> scores, double angle, Rng& rng);

/// A normal distribution that warm-up learns from a chain's own points.
class LearnedNormal {
 public:
  /// What it keeps in a move's memory, which starts at 0.
  static std::size_t memory_size(int dimension) { return 1 + dimension * (1 + dimension); }
  static void observe(std::span<const double> point, std::span<double> memory);
  /// Starts again, as if some dozens of points had shown this distribution.
  static void assume(const Eigen::VectorXd& mean, const Eigen::MatrixXd& covariance,
                     std::span<double> memory);

  /// Takes it as it now is, and returns whether it has seen enough to be of use.
  bool read(std::span<const double> memory, int dimension);
  /// Moves all but the first `held` coordinates by turn_scores(), and returns the log ratio.
  double turn(std::span<double> point, int held, double angle, Rng& rng) const;

  struct Moments {
    double mean;
    double variance;
  };
  /// Of the first coordinate, given the others.
  Moments first_given_rest(std::span<const double> point) const;

 private:
  Eigen::VectorXd scores_of(std::span<const double> point) const;

  Eigen::VectorXd mean_;
  Eigen::MatrixXd root_;  // Of the covariance, in the lower triangle.
};

}  // namespace stemcrown::moves
