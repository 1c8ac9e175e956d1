#include "stemcrown/moves/common.hpp"

namespace stemcrown::moves {

Parts::Parts(const Model& model)
    : prior(model.find<TreePrior>()),
      clock(model.find<Clock>()),
      relaxed(model.find<RelaxedClock>()),
      partitions(model.find_all<PartitionLikelihood>()),
      ages_follow_prior(model.count_readers(prior->ages()) == 1),
      has_fixed_ages(
          std::any_of(prior->calibrated().skeleton().begin(), prior->calibrated().skeleton().end(),
                      [](const auto& skeleton_node) { return skeleton_node.is_fixed(); })) {}

double Parts::likelihood_work() const {
  double work = 0;
  for (const PartitionLikelihood* partition : partitions) {
    work += partition->work().evaluation + 10.0 * tree().node_count();
  }
  return work;
}

double Parts::age_work(double nodes) const {
  const double per_branch = relaxed == nullptr ? 0 : 12 + relaxed->work_per_branch();
  return kProposalWork + 30 * nodes + per_branch * (2 * nodes + 1) +
         (has_strict_data() ? likelihood_work() : 0);
}

double scale_ages(const TreePrior& prior, State& state, int v, double log_factor) {
  const double factor = std::exp(log_factor);
  int count = 0;
  for (int w = prior.tree().first_internal(v); w <= v; ++w) {
    if (prior.calibrated().is_fixed(w)) continue;
    state.set(prior.ages(), w, state.get(prior.ages(), w) * factor);
    ++count;
  }
  return count * log_factor;
}

double scale_time(const Parts& parts, State& state, double log_factor) {
  const double ages = scale_ages(*parts.prior, state, parts.tree().root(), log_factor);
  return ages + (parts.clock == nullptr ? 0 : parts.clock->rescale_time(state, log_factor));
}

}  // namespace stemcrown::moves
