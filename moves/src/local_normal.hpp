#pragma once

#include <Eigen/Core>
#include <functional>
#include <optional>

namespace stemcrown::moves {

/// The normal distribution that has the slope and the curvature of a log density at one point.
struct LocalNormal {
  Eigen::VectorXd slope;
  Eigen::MatrixXd precision;  ///< Made positive, and nowhere less than 1.

  /// `rise` gives the change in the log density for a step from the point, in coordinates such as
  /// logs. There is nothing if the point is at the edge of its range.
  static std::optional<LocalNormal> measure(
      int dimension, const std::function<double(const Eigen::VectorXd&)>& rise);

  /// To its mean, given the first `held` coordinates.
  Eigen::VectorXd step_to_mean(int held) const;
  Eigen::MatrixXd covariance() const;
};

}  // namespace stemcrown::moves
