#pragma once

#include "stemcrown/core/numeric.hpp"
#include "stemcrown/core/random.hpp"

namespace stemcrown {

/// One reversible step from 0, by slice sampling with shrinkage (Neal 2003). A generous width costs
/// only its log, so nothing needs tuning.
template <typename Function>
double draw_slice(const Function& log_density, double sd, Rng& rng) {
  constexpr double kWidthInSds = 8;
  constexpr int kMostTrials = 60;
  const double level = log_density(0.0) - draw_exponential(rng);
  double low = -kWidthInSds * sd * draw_uniform(rng);
  double high = low + kWidthInSds * sd;
  for (int trial = 0; trial < kMostTrials; ++trial) {
    const double x = low + (high - low) * draw_uniform(rng);
    if (const double found = log_density(x); found > level && found < kInfinity) return x;
    (x < 0 ? low : high) = x;
  }
  return 0;
}

}  // namespace stemcrown
