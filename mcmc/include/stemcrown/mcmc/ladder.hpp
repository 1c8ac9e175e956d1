#pragma once

#include "stemcrown/mcmc/sampler.hpp"

namespace stemcrown {

/// A path of densities base × exp(power × U), for powers from 0 to 1. It sets up a chain at one
/// power, as a ModelBuilder does, and returns U. That may be minus infinity.
using Path = std::function<std::function<double(const State&)>(Model&, double power)>;

/// Any may be empty.
struct LadderHooks {
  std::function<bool()> cancelled{};
  std::function<void(const std::string& what, std::int64_t done, std::int64_t all)> count{};
  /// What an earlier process saved last.
  const Json* saved = nullptr;
  std::function<bool()> save_is_due{};
  std::function<void(Json)> save{};
};

struct LadderResult {
  struct Estimate {
    double log_ratio;
    double error;  ///< The standard error, from Monte Carlo alone.
  };

  /// kConverged if the error was reached. kStranded also if no rungs could join the ends.
  SamplerResult::Ending ending = SamplerResult::Ending::kConverged;
  /// Nothing unless the rungs join the ends of every path.
  std::optional<Estimate> estimate{};
  int rungs = 0;
};

/// The log of the normalising constant at power 1 over that at power 0, summed over the paths. No
/// density need be normalised.
///
/// Each rung of the ladder is a power, and has runs of the sampler to itself. Rungs are added until
/// each overlaps the next, and then get new runs, as long as lowers the error most for their
/// work. The options give the chains, the threads, the seed and the limit on time. The result does
/// not depend on threads, processes or interruptions.
LadderResult climb_ladder(const std::vector<Path>& paths, double target_error,
                          const SamplerOptions& options, const LadderHooks& hooks = {});

/// Replaces a factor of a model by itself to a power, which may be 0. The moves must have been
/// made, and none may cover it. The factor lives on.
void raise_factor(Model& model, const Factor& factor, double power);

}  // namespace stemcrown
