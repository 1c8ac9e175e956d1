#include "dating/prior_average.hpp"

namespace stemcrown {

// The prior keeps its options, but asks them nothing once it has its marginals.
PriorAverage average_prior(const TreePriorSpec& spec, AveragedPrior::Options options,
                           std::span<const int> nodes, const AveragedPrior::Visitor& visit,
                           StageWatch& watch) {
  PriorAverage made;
  const bool finished = watch.attend([&](const Pulse& pulse) {
    options.cancelled = [&watch] { return watch.is_stopped(); };
    options.pulse = pulse;
    made.prior = std::make_unique<AveragedPrior>(spec, std::move(options));
    made.accuracy = made.prior->for_each_marginal(nodes, visit);
  });
  return finished ? std::move(made) : PriorAverage();
}

}  // namespace stemcrown
