// Simulation-based calibration of the default model, under every clock. See README.md.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>

#include "support/rank_calibration.hpp"

namespace stemcrown::test {
namespace {

// The chance that a right sampler fails, for each model.
constexpr double kLevel = 0.001;

// Prints the model's table, and returns whether its ranks are uniform.
bool study(const std::string& title, const Scenario& scenario, const RankOptions& options) {
  const std::vector<RankResult> results = calibrate_ranks(SimulatedModel(scenario), options);
  fmt::print("{}: {} data sets\n  {:30} {:>8}   counts by rank\n", title, options.replicates,
             "quantity", "p");
  for (const RankResult& result : results) {
    fmt::print("  {:30} {:8.2g}  {:4}\n", result.quantity, result.p_value,
               fmt::join(result.counts, ""));
  }
  const double overall = overall_p_value(results);
  fmt::print("  overall p = {:.2g}\n\n", overall);
  std::fflush(stdout);
  return overall >= kLevel;
}

int run_study(int argc, char** argv) {
  RankOptions options{.replicates = 1000, .draws = 9};
  int sites = 200;
  bool is_free = false;
  CLI::App app("Simulation-based calibration of the sampler.");
  app.option_defaults()->always_capture_default();
  app.add_option("--replicates", options.replicates, "Data sets per model.")
      ->check(CLI::Range(20, 1'000'000));
  app.add_option("--sites", sites, "Sites per data set.")->check(CLI::Range(1, 1'000'000));
  app.add_flag("--free-topology", is_free, "Draws and infers the topology too.");
  app.add_option("--seed", options.seed, "Fixes the results.");
  app.add_option("--threads", options.threads, "Has no effect on the results.")
      ->check(CLI::Range(1, 1024));
  CLI11_PARSE(app, argc, argv);

  // The ranks are uniform only among independent draws, and here the clock's variance mixes more
  // slowly than one chain's short warm-up can tell.
  if (is_free) options.samples_per_draw *= 2;
  const auto scenario = is_free ? free_scenario : default_scenario;
  bool uniform = true;
  for (const std::string& clock : registered_names("clock")) {
    uniform = study("The " + clock + " clock", scenario(clock, sites), options) && uniform;
  }
  options.extra = scale_without_jacobian();
  const bool missed = study("Control, with a wrong move", scenario("lognormal", sites), options);
  if (!uniform) fmt::print("FAILED: the ranks of a model are not uniform.\n");
  if (missed) fmt::print("FAILED: the wrong move went unnoticed. Use more replicates.\n");
  if (!uniform || missed) return 1;
  fmt::print("Passed: every model is calibrated, and the wrong move was caught.\n");
  return 0;
}

}  // namespace
}  // namespace stemcrown::test

int main(int argc, char** argv) {
  try {
    return stemcrown::test::run_study(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
