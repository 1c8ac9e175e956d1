#include "stemcrown/simulation/branch_rates.hpp"

#include <fmt/format.h>

#include <cassert>
#include <cmath>

#include "stemcrown/core/error.hpp"

namespace stemcrown {
namespace {

void check_rate_variance(double variance) {
  if (variance >= 0 && std::isfinite(variance)) return;
  throw InputError(fmt::format("The clock's variance is {}. It must be 0 or more.", variance));
}

// Lognormal with mean 1.
double draw_rate_factor(double variance, Rng& rng) {
  return std::exp(std::sqrt(variance) * draw_normal(rng) - variance / 2);
}

}  // namespace

std::vector<double> strict_rates(const Tree& tree, double mean) {
  if (!(mean > 0 && std::isfinite(mean))) {
    throw InputError(fmt::format("The clock's rate is {}. It must be positive.", mean));
  }
  return std::vector<double>(tree.node_count(), mean);
}

std::vector<double> simulate_lognormal_rates(const Tree& tree, double mean, double variance,
                                             Rng& rng) {
  check_rate_variance(variance);
  std::vector<double> rates = strict_rates(tree, mean);
  for (int v = 0; v < tree.root(); ++v) rates[v] *= draw_rate_factor(variance, rng);
  return rates;
}

std::vector<double> simulate_autocorrelated_rates(const Tree& tree, std::span<const double> ages,
                                                  double mean, double variance, Rng& rng) {
  assert(std::ssize(ages) == tree.node_count());
  check_rate_variance(variance);
  std::vector<double> rates = strict_rates(tree, mean);
  const auto half_branch = [&](int v) {
    return draw_rate_factor(variance * (ages[tree.parent(v)] - ages[v]) / 2, rng);
  };
  for (int v = tree.root(); v >= tree.tip_count(); --v) {
    const double at_node = v == tree.root() ? mean : rates[v] * half_branch(v);
    for (const int child : tree.children(v)) rates[child] = at_node * half_branch(child);
  }
  return rates;
}

std::vector<double> lengths_from_rates(const Tree& tree, std::span<const double> ages,
                                       std::span<const double> rates) {
  assert(std::ssize(ages) == tree.node_count() && rates.size() == ages.size());
  std::vector<double> lengths(tree.node_count(), 0);
  for (int v = 0; v < tree.root(); ++v) lengths[v] = rates[v] * (ages[tree.parent(v)] - ages[v]);
  return lengths;
}

}  // namespace stemcrown
