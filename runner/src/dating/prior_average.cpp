#include "dating/prior_average.hpp"

namespace stemcrown {

// The prior keeps its options, but asks them nothing once it has its marginals.
PriorAverage average_prior(const TreePriorSpec& spec, AveragedPrior::Options options,
                           std::span<const int> nodes, const AveragedPrior::Visitor& visit,
                           Watch& watch) {
  const auto end_of_grace = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  const auto must_stop = [&watch, end_of_grace] {
    return watch.is_stopped() && std::chrono::steady_clock::now() > end_of_grace;
  };
  options.cancelled = must_stop;
  options.pulse = Pulse([&watch, must_stop, pulse = watch.pulse()](const Pulse::Count& count) {
    if (must_stop()) throw Stopped();
    if (!watch.is_stopped()) pulse(count);
  });
  PriorAverage made;
  const bool finished = watch.for_each("priors", 1, 1, [&](int) {
    made.prior = std::make_unique<AveragedPrior>(spec, std::move(options));
    made.accuracy = made.prior->for_each_marginal(nodes, visit);
  });
  return finished ? std::move(made) : PriorAverage();
}

}  // namespace stemcrown
