#include "stemcrown/moves/common.hpp"

namespace stemcrown::moves {

DatingModel::DatingModel(const Model& model)
    : prior(model.find<TreePrior>()),
      clock(model.find<Clock>()),
      relaxed(model.find<RelaxedClock>()),
      dispersion(model.find<Dispersion>()),
      partitions(model.find_all<PartitionLikelihood>()),
      ages_follow_prior(model.count_readers(prior->ages()) == 1),
      has_fixed_ages(
          std::any_of(prior->calibrated().skeleton().begin(), prior->calibrated().skeleton().end(),
                      [](const auto& skeleton_node) { return skeleton_node.is_fixed(); })) {}

double DatingModel::likelihood_work() const {
  double work = 0;
  for (const PartitionLikelihood* partition : partitions) {
    work += partition->work().evaluation + 10.0 * tree().node_count();
  }
  return work;
}

double DatingModel::age_work(double nodes) const {
  const double per_branch = relaxed == nullptr ? 0 : 12 + relaxed->work_per_branch();
  return kProposalWork + (dispersion == nullptr ? 30 : 100) * nodes + per_branch * (2 * nodes + 1) +
         (has_strict_data() ? likelihood_work() : 0);
}

double scale_time(const DatingModel& dating, State& state, double log_factor) {
  const double ages = dating.prior->time_tree().scale(state, dating.tree().root(), log_factor);
  return ages + (dating.clock == nullptr ? 0 : dating.clock->rescale_time(state, log_factor));
}

}  // namespace stemcrown::moves
