#pragma once

#include <cmath>

namespace stemcrown {

/// The zero in [low, high] of an increasing function that returns {value, slope}, or the nearer
/// end if there is none. Boost's Newton solver will not do: fitted curves are increasing only up
/// to rounding, and it throws where the slope has the wrong sign.
template <typename Function>
double solve_increasing(const Function& function, double low, double high, double x) {
  constexpr int kMaxSteps = 100;
  constexpr double kClose = 1e-12;
  for (int step = 0; step < kMaxSteps; ++step) {
    const auto [value, slope] = function(x);
    if (value == 0) break;
    (value < 0 ? low : high) = x;
    const double newton = x - value / slope;
    const double next = slope > 0 && newton >= low && newton <= high ? newton : (low + high) / 2;
    if (std::abs(next - x) <= kClose) return next;
    x = next;
  }
  return x;
}

}  // namespace stemcrown
