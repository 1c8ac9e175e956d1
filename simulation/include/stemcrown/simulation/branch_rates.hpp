#pragma once

#include <span>
#include <vector>

#include "stemcrown/core/random.hpp"
#include "stemcrown/core/tree.hpp"

namespace stemcrown {

// Rates are in substitutions per site and unit of time. Each function gives one per node, for the
// branch above it; the root's entry is `mean`. They throw InputError unless `mean` is positive
// and `variance` is not negative.

std::vector<double> strict_rates(const Tree& tree, double mean);

/// Independent rates with this mean, whose logs are normal with this variance.
std::vector<double> simulate_lognormal_rates(const Tree& tree, double mean, double variance,
                                             Rng& rng);

/// Geometric Brownian motion without trend, from `mean` at the root. Its log gains `variance` per
/// unit of time. A branch has the rate at its midpoint, and, as in MCMCtree, its children's rates
/// depend on nothing else above them.
std::vector<double> simulate_autocorrelated_rates(const Tree& tree, std::span<const double> ages,
                                                  double mean, double variance, Rng& rng);

/// Rate times duration, by node; 0 at the root.
std::vector<double> lengths_from_rates(const Tree& tree, std::span<const double> ages,
                                       std::span<const double> rates);

}  // namespace stemcrown
