#include "stemcrown/moves/common.hpp"

namespace stemcrown::moves {
namespace {

int count_prior_parts(const DatingModel& dating) {
  const TreePriorSpec& spec = dating.prior->spec();
  const std::array has{true, spec.constraints != nullptr, spec.is_form_c,
                       dating.dispersion != nullptr,
                       spec.topology && !spec.topology->stems.empty()};
  return static_cast<int>(std::ranges::count(has, true));
}

}  // namespace

DatingModel::DatingModel(const Model& model)
    : prior(model.find<TreePrior>()),
      clock(model.find<Clock>()),
      relaxed(model.find<RelaxedClock>()),
      dispersion(model.find<Dispersion>()),
      form_c(model.find<FormC>()),
      partitions(model.find_all<PartitionLikelihood>()),
      ages_follow_prior(prior->spec().is_exact() && model.count_readers(prior->ages()) == 1),
      ages_follow_sampled_prior(!prior->spec().is_exact() &&
                                model.count_readers(prior->ages()) == count_prior_parts(*this)),
      has_fixed_ages(
          has_fossils() ||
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

bool scaling_keeps_lengths(const DatingModel& dating) {
  return !dating.has_fixed_ages && dating.clock->rescaling_keeps_lengths();
}

double scale_time(const DatingModel& dating, State& state, double log_factor) {
  const double ages = dating.prior->time_tree().scale(state, dating.tree().root(), log_factor);
  return ages + (dating.clock == nullptr ? 0 : dating.clock->rescale_time(state, log_factor));
}

double jump_calibrated(const DatingModel& dating, State& state, const PeakedNode& calibration,
                       Tow tow, Rng& rng) {
  constexpr double kFar = 0.6;  // In log age.
  const TimeTree& tree = dating.prior->time_tree();
  const int v = tree.node_of(calibration.node);
  if (!tree.can_move(state, v)) return -kInfinity;
  // Above fossils, scaling would not take the node to the age that was drawn.
  if (dating.has_fossils()) tow = Tow::kNothing;
  const double age = tree.age(state, v);
  const double proposed = draw_index(rng, 2) == 0
                              ? calibration.written.quantile(draw_uniform(rng))
                              : age * std::exp(kFar * (2 * draw_uniform(rng) - 1));
  const double jump = std::log(proposed / age);
  double log_jacobian = jump;
  if (tow == Tow::kNothing) tree.set_age(state, v, proposed);
  if (tow == Tow::kItsClade) log_jacobian = tree.scale(state, v, jump);
  if (tow == Tow::kAllOfTime) log_jacobian = scale_time(dating, state, jump);
  // Twice the density of a jump, in log age, to this end.
  const auto density = [&](double end) {
    return calibration.written.pdf(end) * end + (std::abs(jump) < kFar ? 1 / (2 * kFar) : 0);
  };
  return log_jacobian + std::log(density(age) / density(proposed));
}

}  // namespace stemcrown::moves
