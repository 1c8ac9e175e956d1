#pragma once

#include "stemcrown/priors/relaxed_clock.hpp"

namespace stemcrown {

/// Independent lognormal branch rates whose mean is the clock's rate.
class LognormalClock final : public RelaxedClock {
 public:
  LognormalClock(Model& model, const ClockSpec& spec);

  double expected_log_rate(const State& state, int group, int v) const override;
  std::optional<Variances> variances(const State& state, int group) const override {
    return Variances{variance().get(state, group), 0};
  }
  double work_per_branch() const override { return 5.0 * group_count(); }

 private:
  void list_terms(int v) override { list(v); }
  double sum_terms(const View& view, std::span<const int> terms) const override;
  void add_statistics(const View& view, Statistics& statistics) const override;
  void draw_log_rates(const View& view, std::span<double> log_rates, Rng& rng) const override;
};

}  // namespace stemcrown
