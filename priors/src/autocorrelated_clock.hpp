#pragma once

#include "stemcrown/priors/relaxed_clock.hpp"

namespace stemcrown {

/// The rate follows geometric Brownian motion from the clock's rate at the root, with no trend in
/// its mean, and each branch has the rate of its midpoint (Rannala and Yang 2007). The variance is
/// per unit of time.
class AutocorrelatedClock final : public RelaxedClock {
 public:
  AutocorrelatedClock(Model& model, const ClockSpec& spec);

  double expected_log_rate(const State& state, int group, int v) const override;
  RateStep rate_step(const State& state, int group, int v) const override;
  std::optional<Variances> variances(const State& state, int group) const override {
    return Variances{0, variance().get(state, group)};
  }
  void get_node_rates(const State& state, int group, std::span<double> log_rates,
                      Rng& rng) const override;
  double work_per_branch() const override { return 10 + 12.0 * group_count(); }
  double rescale_time(State& state, double log_factor) const override;

 private:
  struct Fork;
  Fork fork(const double* durations, int v) const;
  std::array<double, 2> changes(const View& view, int v) const;

  // There is one term per internal node: the two rates below it, given the one above.
  void list_terms(int v) override;
  double sum_terms(const View& view, std::span<const int> terms) const override;
  double sum_duration_terms(const double* durations, std::span<const int> terms) const override;
  double local_variance(const State& state, int group) const override;
  void add_statistics(const View& view, Statistics& statistics) const override;
  void draw_log_rates(const View& view, std::span<double> log_rates, Rng& rng) const override;
};

}  // namespace stemcrown
