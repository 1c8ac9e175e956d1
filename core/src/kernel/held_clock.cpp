#include "kernel/held_clock.hpp"

#include <fmt/format.h>

#include "kernel/slice.hpp"

namespace stemcrown {

HeldClock::HeldClock(const BranchClock& given, const DatingKernel::Terms& terms)
    : given_(given),
      terms_(terms),
      log_lengths_(terms.tree.root()),
      log_mean_(std::log(given.mean_rate)),
      variance_(given.variance) {
  terms.numbering.check_size(given.lengths.size(), "lengths");
  if (!given.rates.empty()) terms.numbering.check_size(given.rates.size(), "rates");
  if (!std::isfinite(log_mean_) || !std::isfinite(std::log(variance_)))
    throw InputError("a clock's mean rate and variance must be finite and above 0");
  if (given.log_density && given.variance_prior)
    throw InputError("a clock with a density of its own cannot have its variance moved");
  for (int v = 0; v < terms.tree.root(); ++v) {
    const int node = terms.numbering.of_caller[v];
    log_lengths_[v] = std::log(given.lengths[node]);
    if (std::isfinite(log_lengths_[v])) continue;
    throw InputError(fmt::format("the length above node {} is {}; it must be finite and above 0",
                                 node, given.lengths[node]));
  }
  const auto [left, right] = terms.tree.children(terms.tree.root());
  log_root_sum_ = log_add(log_lengths_[left], log_lengths_[right]);
}

// A lognormal clock's term leaves out -log(variance) / 2.
double HeldClock::branch_density(int v, double log_relative_rate, double log_duration) const {
  if (is_lognormal()) return -square(log_relative_rate + variance_ / 2) / (2 * variance_);
  return log_relative_rate + given_.log_density(terms_.numbering.of_caller[v],
                                                std::exp(log_relative_rate),
                                                std::exp(log_duration));
}

HeldClock::Sums HeldClock::add_up(std::span<const double> log_durations) const {
  Sums sums;
  for (std::size_t v = 0; v < log_lengths_.size(); ++v) {
    const double log_relative_rate = log_lengths_[v] - log_mean_ - log_durations[v];
    sums.first += log_relative_rate;
    sums.second += square(log_relative_rate);
  }
  return sums;
}

double HeldClock::lognormal_density(const Sums& sums, double rise, double variance) const {
  const double centre = rise - variance / 2;
  const double squares = sums.second - 2 * centre * sums.first + branches() * square(centre);
  return -(squares / variance + branches() * std::log(variance)) / 2;
}

double HeldClock::mean_density(double rise) const {
  const double log_mean = log_mean_ + rise;
  return has_free_mean() ? given_.mean_rate_prior(std::exp(log_mean)) + log_mean : 0;
}

double HeldClock::variance_density(double variance) const {
  return given_.variance_prior ? given_.variance_prior(variance) + std::log(variance) : 0;
}

double HeldClock::log_density(std::span<const double> log_durations, double rise) const {
  double sum = mean_density(rise);
  if (is_lognormal()) return sum + lognormal_density(add_up(log_durations), rise, variance_);
  for (int v = 0; v < terms_.tree.root(); ++v)
    sum +=
        branch_density(v, log_lengths_[v] - log_mean_ - rise - log_durations[v], log_durations[v]);
  return sum;
}

// The density of a variable is that of its log, over the variable.
double HeldClock::natural_log_density(std::span<const double> log_durations) const {
  const double log_rates = add_up(log_durations).first + branches() * log_mean_;
  return log_density(log_durations, 0) + variance_density(variance_) - log_rates - log_mean_ -
         std::log(variance_);
}

double HeldClock::root_log_odds() const {
  const auto [left, right] = terms_.tree.children(terms_.tree.root());
  return log_lengths_[left] - log_lengths_[right];
}

void HeldClock::set_root_log_odds(double log_odds) {
  const auto [left, right] = terms_.tree.children(terms_.tree.root());
  log_lengths_[left] = log_root_sum_ - softplus(-log_odds);
  log_lengths_[right] = log_lengths_[left] - log_odds;
}

// The map from two log lengths to their log odds and the log of their sum has a Jacobian of 1.
void HeldClock::redraw_split(std::span<const double> log_durations, double reach, Rng& rng) {
  const auto split = [&, log_odds = root_log_odds()](double jump) {
    set_root_log_odds(log_odds + jump);
    double sum = 0;
    for (const int v : terms_.tree.children(terms_.tree.root()))
      sum += log_density(v, log_durations[v]);
    return sum;
  };
  split(draw_slice(split, reach * std::sqrt(2 * variance_), rng));
}

void HeldClock::redraw_mean(std::span<const double> log_durations, double reach, Rng& rng) {
  if (!has_free_mean()) return;
  const Sums sums = add_up(log_durations);
  const auto density = [&](double rise) {
    return is_lognormal() ? lognormal_density(sums, rise, variance_) + mean_density(rise)
                          : log_density(log_durations, rise);
  };
  log_mean_ += draw_slice(density, reach * std::sqrt(variance_ / branches()), rng);
}

void HeldClock::redraw_variance(std::span<const double> log_durations, double reach, Rng& rng) {
  if (!given_.variance_prior) return;
  const Sums sums = add_up(log_durations);
  const auto density = [&](double rise) {
    const double variance = variance_ * std::exp(rise);
    return lognormal_density(sums, 0, variance) + variance_density(variance);
  };
  variance_ *= std::exp(draw_slice(density, reach * std::sqrt(2 / branches()), rng));
}

void HeldClock::write(BranchClock& clock, std::span<const double> ages, bool with_split) const {
  const Tree& tree = terms_.tree;
  if (has_free_mean()) clock.mean_rate = std::exp(log_mean_);
  clock.variance = variance_;
  for (int v = 0; v < tree.root(); ++v) {
    const int node = terms_.numbering.of_caller[v];
    if (with_split && tree.parent(v) == tree.root())
      clock.lengths[node] = std::exp(log_lengths_[v]);
    if (!clock.rates.empty())
      clock.rates[node] = clock.lengths[node] / (ages[tree.parent(v)] - ages[v]);
  }
}

}  // namespace stemcrown
