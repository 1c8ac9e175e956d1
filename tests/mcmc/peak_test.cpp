#include <gmock/gmock.h>

#include "mcmc/toy_model.hpp"
#include "stemcrown/mcmc/sampler.hpp"

namespace stemcrown::test {
namespace {

// One number, whose exponential is the landmark. It never leaps, so only the search can help.
class LineLandscape final : public Landscape {
 public:
  LineLandscape(Variable x, bool can_cross) : x_(x), can_cross_(can_cross) {}

  std::vector<int> landmarks() const override { return {0}; }
  void scatter(State& state, Rng& rng, int /*start*/) const override {
    state.set(x_, 6 * draw_uniform(rng) - 3);
  }
  double leap(State& /*state*/, Rng& /*rng*/) const override { return -kInfinity; }
  std::vector<double> coordinates(const State& state) const override { return {state.get(x_)}; }
  void set_coordinates(State& state, std::span<const double> coordinates) const override {
    if (can_cross_) state.set(x_, coordinates[0]);
  }
  double log_jacobian(const State& /*state*/) const override { return 0; }
  double leap_work() const override { return 10; }
  double whole_work() const override { return 10; }

 private:
  Variable x_;
  bool can_cross_;
};

// Every chain starts in the wide peak, at -2. The narrow one, at 2, has this weight.
SamplerResult sample_two_peaks(double weight, bool can_cross, const SamplerOptions& options = {}) {
  const auto build = [=](Model& model) {
    const Variable x = model.state.add_variable(1, -2);
    model.add_factor<ToyFactor>("two peaks", x, [=](double value) {
      return log_add(std::log((1 - weight) / 0.1) + standard_normal((value + 2) / 0.1),
                     std::log(weight / 0.04) + standard_normal((value - 2) / 0.04));
    });
    model.columns.push_back({"age", [x](const State& state) { return std::exp(state.get(x)); }});
    auto walk = std::make_unique<ToyMove>("walk", random_walk(x));
    walk->tuners()[0].scale = 0.1;
    model.add_move(std::move(walk));
    model.add_move(
        std::make_unique<PeakCrossing>(model, std::make_unique<LineLandscape>(x, can_cross)), 0);
  };
  return run_sampler(build, options);
}

double share_of_old_ages(const SamplerResult& result) {
  double count = 0;
  for (const auto trace : result.traces.traces(0))
    count += static_cast<double>(std::ranges::count_if(trace, [](double age) { return age > 1; }));
  return count / static_cast<double>(result.traces.chain_count() * result.traces.sample_count());
}

TEST(PeakSearch, FindsAndWeighsAPeakThatNoChainStartsIn) {
  constexpr double kEss = 4000;
  for (const double weight : {0.05, 0.3, 0.9}) {
    for (const int chains : {1, 4}) {
      const SamplerResult result =
          sample_two_peaks(weight, true, {.chains = chains, .target_ess = kEss});
      EXPECT_TRUE(result.converged);
      EXPECT_NEAR(share_of_old_ages(result), weight, 4.5 * std::sqrt(weight * (1 - weight) / kEss));
    }
  }
}

TEST(PeakSearch, LeavesAPeakThatHasNoWeight) {
  const SamplerResult result = sample_two_peaks(1e-12, true);
  EXPECT_TRUE(result.converged);
  EXPECT_GT(result.peaks.found.size(), 1);
  EXPECT_EQ(share_of_old_ages(result), 0);
}

TEST(PeakSearch, GivesUpUnconvergedIfThePeaksCannotBeJoined) {
  for (const int chains : {1, 4}) {
    const SamplerResult result = sample_two_peaks(0.3, false, {.chains = chains});
    EXPECT_EQ(result.ending, SamplerResult::Ending::kStranded);
    EXPECT_FALSE(result.converged);
  }
}

TEST(PeakSearch, WorksWithMoreChainsThanStartsOrRehearsals) {
  const SamplerResult result = sample_two_peaks(0.3, true, {.chains = 280});
  EXPECT_TRUE(result.converged);
  EXPECT_NEAR(share_of_old_ages(result), 0.3,
              4.5 * std::sqrt(0.3 * 0.7 / result.mixing[0].ess_bulk));
}

TEST(PeakSearch, DoesNotDependOnTheThreads) {
  EXPECT_EQ(share_of_old_ages(sample_two_peaks(0.3, true, {.threads = 1})),
            share_of_old_ages(sample_two_peaks(0.3, true, {.threads = 2})));
}

}  // namespace
}  // namespace stemcrown::test
