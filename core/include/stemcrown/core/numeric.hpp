#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace stemcrown {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

inline double square(double x) { return x * x; }

/// log(1 + x) for x >= 0, to 13 digits. It is twice as fast as log1p().
inline double quick_log1p(double x) { return x > 0.01 ? std::log(1 + x) : std::log1p(x); }

/// log(1 + e^x), accurate for every x.
inline double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }
inline double inverse_softplus(double y) { return y + std::log(-std::expm1(-y)); }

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
