#pragma once

// Simulation-based calibration (Talts et al. 2018). If the truth is drawn from the prior and the
// data from the truth, the truth's rank among independent posterior draws is uniform.

#include <cstdint>
#include <string>
#include <vector>

#include "support/simulated_model.hpp"

namespace stemcrown::test {

struct RankOptions {
  int replicates = 100;
  int draws = 7;  ///< From each posterior.
  /// The sampler keeps up to eight samples per autocorrelation time of its slowest column.
  int samples_per_draw = 24;
  std::uint64_t seed = 1;
  int threads = 1;
  /// Adds to the model after its automatic moves.
  Installer extra{};
};

struct RankResult {
  std::string quantity;
  std::vector<int> counts;  ///< How often the truth had each rank.
  double p_value;
};

/// Runs the sampler, with its automatic moves and warm-up, on each simulated data set. The
/// quantities are the columns that are not fixed, the log prior and the log-likelihood; and with a
/// free topology some clades, the ages of two common ancestors, the imbalance and the duration.
std::vector<RankResult> calibrate_ranks(const SimulatedModel& simulated,
                                        const RankOptions& options);

/// The least p-value times their number: a p-value for the model as a whole.
double overall_p_value(const std::vector<RankResult>& results);

/// Six tips with soft and hard calibrations, GTR+G, this clock, and every prior at its default.
/// The base frequencies are given: those counted from the data have no prior to draw from.
Scenario default_scenario(const std::string& clock, int sites);
/// The same with a free topology, in which one calibrated pair is kept.
Scenario free_scenario(const std::string& clock, int sites);

/// A negative control: one more move, which leaves out its Jacobian.
Installer scale_without_jacobian();

}  // namespace stemcrown::test
