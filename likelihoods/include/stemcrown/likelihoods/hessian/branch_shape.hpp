#pragma once

#include <span>
#include <utility>
#include <vector>

namespace stemcrown {

/// The transform of one branch's length in which the log-likelihood is exactly
/// `slope * offset - offset^2 / 2`, while all other branches have their best lengths. It is
/// interpolated in the log of the length, and never falls.
class BranchShape {
 public:
  /// The lengths at which the log-likelihood is needed, for a branch with this best length and
  /// standard error.
  static std::vector<double> knots(double best, double error);

  /// `changes` holds the log-likelihood at each of the knots, less that at the best length.
  /// `slope` is 0, or negative if the best length is 0.
  BranchShape(double best, double error, double slope, std::span<const double> changes);

  double offset(double length) const { return interpolate(length).offset; }
  /// That and its derivative, at a length above 0.
  std::pair<double, double> locate(double length) const;

 private:
  struct Knot {
    double offset;
    double rise;  // The derivative, per step between knots.
  };

  Knot interpolate(double length) const;

  double first_log_;
  std::vector<Knot> knots_;
};

}  // namespace stemcrown
