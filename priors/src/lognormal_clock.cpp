#include "stemcrown/priors/lognormal_clock.hpp"

namespace stemcrown {

LognormalClock::LognormalClock(Model& model, const ClockSpec& spec) : RelaxedClock(model, spec) {
  start(model);
}

double LognormalClock::expected_log_rate(const State& state, int group, int /*v*/) const {
  return std::log(rate().get(state, group)) - variance().get(state, group) / 2;
}

double LognormalClock::sum_terms(const View& view, std::span<const int> terms) const {
  const double centre = view.log_mean - view.variance / 2;
  double sum = 0;
  for (const int v : terms) sum += square(view.log_rates[v] - centre);
  return -sum / (2 * view.variance);
}

void LognormalClock::add_statistics(const View& view, Statistics& statistics) const {
  double sum = 0;
  double squares = 0;
  for (int v = 0; v < tree().root(); ++v) {
    sum += view.log_rates[v] - view.log_mean;
    squares += square(view.log_rates[v] - view.log_mean);
  }
  statistics.scatter = {squares, -2 * sum, statistics.count};
  statistics.linear = {-sum / 2, statistics.count / 2};
  statistics.drift = statistics.count / 8;
}

void LognormalClock::draw_log_rates(const View& view, std::span<double> log_rates, Rng& rng) const {
  for (int v = 0; v < tree().root(); ++v) {
    log_rates[v] = view.log_mean - view.variance / 2 + std::sqrt(view.variance) * draw_normal(rng);
  }
}

}  // namespace stemcrown
