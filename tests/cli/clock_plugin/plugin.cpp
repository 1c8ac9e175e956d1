// A clock that ran five times as fast before age 20, so that its lengths depend on the time scale.

#include "stemcrown/mcmc/plugin.hpp"

#include "stemcrown/priors/clock.hpp"

using namespace stemcrown;

namespace {

class EpochClock final : public Clock {
 public:
  explicit EpochClock(Model& model) : Clock(model, {"rate", 0, density::lognormal(-7, 1)}, {}) {}

  double length(const State& state, int /*partition*/, int v) const override {
    const double other = tree().parent(v) == tree().root() ? span(state, tree().sibling(v)) : 0;
    return rate().get(state) * (span(state, v) + other);
  }
  std::vector<Variable> length_inputs(int /*partition*/) const override {
    return {ages(), rate().part()};
  }
  void branch_rates(const State& state, std::vector<double>& rates) const override {
    rates.assign(tree().node_count(), 0);
    for (int v = 0; v < tree().root(); ++v)
      rates[v] = rate().get(state) * span(state, v) / duration(state, v);
  }
  void set_age_at_fixed_rates(State& state, int v, double age) const override {
    state.set(ages(), v, age);
  }
  double scale_rates(State& state, double log_factor) const override {
    return rate().scale(state, log_factor);
  }
  double log_density(const State& /*state*/) const override { return 0; }

 private:
  double span(const State& state, int v) const {
    const auto stretched = [&](int w) {
      const double age = state.get(ages(), w);
      return age + 4 * std::max(0.0, age - 20);
    };
    return stretched(tree().parent(v)) - stretched(v);
  }
};

}  // namespace

STEMCROWN_PLUGIN(registry) {
  registry.add({"clock", "epoch", "Faster in the past.", {}, [](Settings&, Context&) {
                  return Installer([](Model& model) { model.add_factor<EpochClock>(model); });
                }});
}
