#pragma once

#include <Eigen/Core>
#include <functional>

namespace stemcrown::newton {

inline constexpr int kMostCoordinates = 4;
using Point = Eigen::Matrix<double, Eigen::Dynamic, 1, 0, kMostCoordinates, 1>;
using Square =
    Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, kMostCoordinates, kMostCoordinates>;

/// A function near a point.
struct Quadratic {
  double value;
  Point slope;
  Square bend;

  bool is_finite() const { return std::isfinite(value) && bend.allFinite(); }
};

/// The points whose values give a Quadratic in one coordinate or two. The first is `centre`, and
/// none lies below it, so a lower bound may be a true edge.
std::vector<Point> stencil(const Point& centre);
/// From the value at each point of a stencil, by its index.
Quadratic expand(int size, const std::function<double(int)>& value);
/// The same for two stencils of that size, whose coordinates follow each other.
Quadratic expand_pair(int size, const std::function<double(int, int)>& value);

struct Peak {
  Point centre;  ///< The last point at which the function was taken.
  Point at;      ///< Where its quadratic there has the maximum.
  double centre_value;
  double value;
  bool converged;
  bool is_held_back;  ///< Whether the quadratic still rises beyond `at`.
};

/// Newton's method with a trust region, from `start` to a local maximum within the bounds. It stops
/// once the value is known to about `tolerance`, or after `most_steps`.
Peak climb(const std::function<Quadratic(const Point&)>& function, const Point& start,
           const Point& lower, const Point& upper, double tolerance, int most_steps);

}  // namespace stemcrown::newton
