#include "dating/pilot_chain.hpp"

#include "stemcrown/likelihoods/partition.hpp"

namespace stemcrown {
namespace {

struct PilotWindow {
  std::vector<std::vector<double>> lengths;
  double log_likelihood = 0;  // The mean, as are the lengths.
};

PilotWindow run_pilot_window(Chain& chain, int rounds, const Pulse::Count& before,
                             const Pulse& pulse) {
  const Clock& clock = *chain.model().find<Clock>();
  const int partitions = static_cast<int>(chain.model().find_all<PartitionLikelihood>().size());
  PilotWindow window{std::vector(partitions, std::vector<double>(clock.tree().node_count()))};
  for (int round = 0; round < rounds; ++round) {
    pulse({before.what, before.done + round, before.all});
    chain.run_round();
    window.log_likelihood += chain.log_likelihood() / rounds;
    for (int p = 0; p < partitions; ++p) {
      for (int v = 0; v < clock.tree().root(); ++v)
        window.lengths[p][v] += clock.length(chain.state(), p, v) / rounds;
    }
  }
  chain.end_window();
  return window;
}

}  // namespace

std::vector<std::vector<double>> PilotChain::mean_lengths(const ModelBuilder& build, int threads,
                                                          const Pulse& pulse) {
  const int first_rounds = state_.empty() ? 32 : 128;
  constexpr int kMostRounds = 4096;
  auto model = std::make_unique<Model>(make_rng(0), threads);
  build(*model);
  if (state_.size() == model->state.all().size()) model->state.restore(state_);
  // About the standard deviation of the log-likelihood, once the chain has stopped climbing.
  const double noise = std::sqrt(static_cast<double>(model->state.all().size()));
  Chain chain(std::move(model));
  // The first two windows are always run, and each later one may be the last.
  const char* what = "rounds of a pilot chain";
  PilotWindow window = run_pilot_window(chain, first_rounds, {what, 0, 3L * first_rounds}, pulse);
  for (int rounds = 2 * first_rounds; rounds <= kMostRounds; rounds *= 2) {
    const double before = window.log_likelihood;
    window = run_pilot_window(chain, rounds,
                              {what, rounds - first_rounds, 2 * rounds - first_rounds}, pulse);
    if (std::abs(window.log_likelihood - before) < noise) break;
  }
  state_.assign(chain.state().all().begin(), chain.state().all().end());
  return window.lengths;
}

}  // namespace stemcrown
