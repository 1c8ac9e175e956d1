#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

namespace stemcrown {

/// Estimates a smooth function at many points from its values at a few, by a polyharmonic spline.
class SmoothFit {
 public:
  /// One list of values for each coordinate.
  explicit SmoothFit(const std::vector<std::vector<double>>& coordinates);

  /// The points at which the function is needed. They spread over all the others.
  const std::vector<Eigen::Index>& probes() const { return probes_; }
  /// At every point, from the values at the probes. Some of those only check the fit, and if their
  /// root-mean-square error passes the tolerance, the result is empty.
  std::vector<double> extend(std::span<const double> values, double tolerance) const;

 private:
  Eigen::VectorXd terms_at(Eigen::Index point) const;

  Eigen::MatrixXd points_;  // A column for each, standardised.
  std::vector<Eigen::Index> probes_;
};

}  // namespace stemcrown
