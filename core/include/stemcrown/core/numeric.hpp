#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace stemcrown {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

inline double square(double x) { return x * x; }

/// log(1 + e^x), accurate for every x.
inline double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }

/// log(e^a + e^b). Either may be minus infinity.
inline double log_add(double a, double b) {
  const double larger = std::max(a, b);
  return larger == -kInfinity ? larger : larger + std::log1p(std::exp(-std::abs(a - b)));
}

/// A step of `jump` in the log of the odds part : rest, with their sum kept.
struct OddsStep {
  double part;
  double rest;
  double log_jacobian;
};

inline OddsStep step_odds(double part, double rest, double jump) {
  const double scaled = part * std::exp(jump);
  const double shrink = (part + rest) / (scaled + rest);
  // d part / d log odds is part rest / sum. Its new value over its old is exp(jump) shrink^2.
  return {scaled * shrink, rest * shrink, jump + 2 * std::log(shrink)};
}

}  // namespace stemcrown
