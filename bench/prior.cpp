// Times the integral Z alone, and one draw, on simulated trees with 100 interval calibrations.

#include <benchmark/benchmark.h>

#include "stemcrown/core/exact_prior.hpp"
#include "stemcrown/simulation/trees.hpp"

namespace stemcrown {
namespace {

CalibratedTree calibrate_simulated(const Diversification& model, int tips) {
  Rng rng = make_rng(1);
  auto [tree, ages] = simulate_tree_from_origin(model, tips, 100, rng);
  std::vector<Calibration> calibrations(100);
  for (Calibration& c : calibrations) {
    c.node = tips + draw_index(rng, tips - 1);
    c.min = 0.8 * ages[c.node];
    c.max = 1.2 * ages[c.node];
  }
  return {std::move(tree), std::move(calibrations), 100};
}

void time_prior(benchmark::State& state, bool draw) {
  const auto model = std::make_shared<BirthDeath>(0.15, 0.05);
  const CalibratedTree calibrated = calibrate_simulated(*model, static_cast<int>(state.range(0)));
  const ExactPrior prior(calibrated, model);
  Rng rng = make_rng(2);
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(draw ? prior.draw(rng).back()
                                  : ExactPrior(calibrated, model).log_integral());
  }
}

BENCHMARK_CAPTURE(time_prior, integral, false)->RangeMultiplier(10)->Range(10'000, 1'000'000);
BENCHMARK_CAPTURE(time_prior, draw, true)->RangeMultiplier(10)->Range(10'000, 1'000'000);

}  // namespace
}  // namespace stemcrown

BENCHMARK_MAIN();
