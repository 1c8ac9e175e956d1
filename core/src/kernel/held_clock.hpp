#pragma once

#include "kernel/terms.hpp"

namespace stemcrown {

/// A caller's clock, while a kernel holds its lengths. Arrays are by the tree's numbers, and
/// densities are those of logs: of the rates, the mean rate and the variance.
class HeldClock {
 public:
  /// Both must outlive it. Throws InputError if the clock is out of range.
  HeldClock(const BranchClock& given, const DatingKernel::Terms& terms);

  bool is_lognormal() const { return !given_.log_density; }
  bool has_free_mean() const { return static_cast<bool>(given_.mean_rate_prior); }
  double variance() const { return variance_; }
  double log_length(int v) const { return log_lengths_[v]; }
  /// The log duration that a lognormal clock likes best for a branch.
  double best_log_duration(int v) const { return log_lengths_[v] - log_mean_ + variance_ / 2; }

  /// Of one branch.
  double log_density(int v, double log_duration) const {
    return branch_density(v, log_lengths_[v] - log_mean_ - log_duration, log_duration);
  }
  /// Of them all and of the mean rate, if the log of that rose by so much.
  double log_density(std::span<const double> log_durations, double rise) const;
  /// Of the caller's variables themselves, and not of their logs.
  double natural_log_density(std::span<const double> log_durations) const;

  void raise_mean(double rise) { log_mean_ += rise; }
  /// Of the lengths of the root's left and right branches, whose sum is kept.
  double root_log_odds() const;
  void set_root_log_odds(double log_odds);
  /// Three reversible steps. Each does nothing if its variable is not free.
  void redraw_split(std::span<const double> log_durations, double reach, Rng& rng);
  void redraw_mean(std::span<const double> log_durations, double reach, Rng& rng);
  void redraw_variance(std::span<const double> log_durations, double reach, Rng& rng);

  /// `ages` are by the tree's numbers.
  void write(BranchClock& clock, std::span<const double> ages, bool with_split) const;

 private:
  /// The sums of the relative log rates, and of their squares.
  struct Sums {
    double first = 0;
    double second = 0;
  };

  double branches() const { return terms_.tree.root(); }
  double branch_density(int v, double log_relative_rate, double log_duration) const;
  Sums add_up(std::span<const double> log_durations) const;
  double lognormal_density(const Sums& sums, double rise, double variance) const;
  double mean_density(double rise) const;
  double variance_density(double variance) const;

  const BranchClock& given_;
  const DatingKernel::Terms& terms_;
  std::vector<double> log_lengths_;
  double log_root_sum_ = 0;
  double log_mean_;
  double variance_;
};

}  // namespace stemcrown
