#include "hamiltonian/age_forces.hpp"

namespace stemcrown::moves {

AgeForces::AgeForces(const DatingModel& dating, const TreeGuide& guide)
    : dating_(dating), guide_(guide), slopes_(dating.tree().node_count()) {
  const CalibratedTree& calibrated = dating.prior->calibrated();
  const double least = dating.dispersion == nullptr ? 0 : dating.dispersion->least_age();
  if (dating.form_c != nullptr) form_c_.emplace(dating, guide);
  bounds_.assign(dating.tree().node_count(), {least, kInfinity});
  for (const auto& node : calibrated.skeleton()) {
    bounds_[node.node] = {std::max(least, node.lower),
                          std::min(node.upper, calibrated.oldest_age())};
    if (node.weight) weighted_.push_back(node.node);
  }
}

double AgeForces::log_density(const State& state) const {
  const TreePrior& prior = *dating_.prior;
  double density = log_subtree_terms(prior.calibrated(), *process_, prior.tree().root(),
                                     state.all(prior.ages()));
  for (const Factor* factor : std::array<const Factor*, 2>{dating_.dispersion, dating_.form_c}) {
    if (factor != nullptr && density > -kInfinity) density += factor->log_density(state);
  }
  return density;
}

// A calibration may have kinks and cliffs, on which steps would stumble. So its slope is taken over
// about the length of a step, and is limited to what a step can follow.
double AgeForces::calibration_force(int v, double age) const {
  constexpr double kReach = 0.1;  // In standard deviations.
  constexpr double kGreatestRise = 4;
  const double reach = std::clamp(kReach * std::sqrt(guide_.age_variance(v)), 1e-6, 0.03);
  const auto [low, high] = straddle(v, age, reach);
  const CalibratedTree& calibrated = dating_.prior->calibrated();
  const double rise = calibrated.log_weight(v, high) - calibrated.log_weight(v, low);
  return std::isnan(rise) ? 0
                          : std::clamp(rise, -kGreatestRise, kGreatestRise) / std::log(high / low);
}

// Without an origin, the root's term is not the process's density. With shifts it is not simple.
double AgeForces::root_force(double age) const {
  const CalibratedTree& calibrated = dating_.prior->calibrated();
  const int root = dating_.tree().root();
  if (calibrated.origin()) return slopes_[root].of_density;
  if (calibrated.starts_at_root() &&
      (process_->uncalibrated() == nullptr || calibrated.is_fixed(root)))
    return -(dating_.tree().tip_count() - 2) * slopes_[root].of_cumulative;
  if (calibrated.has_flat_origin()) {
    const double at = std::min(age, process_->oldest());
    return slopes_[root].of_density -
           at * std::exp(process_->log_single_descendant(at) - process_->log_origin_mass(at));
  }
  const auto term = [&](double at) {
    return log_node_term(calibrated, *process_, root, at) - calibrated.log_weight(root, at);
  };
  const auto [low, high] = straddle(root, age, 1e-6);
  const double force = (term(high) - term(low)) / std::log(high / low);
  return std::isfinite(force) ? force : 0;
}

std::array<double, 2> AgeForces::straddle(int v, double age, double reach) const {
  const double margin = 1e-6 * std::min(bounds_[v][1] - bounds_[v][0], age);
  const double lowest = bounds_[v][0] + margin;
  const double highest = bounds_[v][1] - margin;
  const double centre = std::clamp(age, lowest, highest);
  return {std::max(centre * (1 - reach), lowest), std::min(centre * (1 + reach), highest)};
}

// The process sees each age times the pace, and each of its densities is per unit of that.
double AgeForces::add_forces(std::span<const double> ages, std::span<const double> log_ages,
                             std::span<double> forces) {
  const Tree& tree = dating_.tree();
  const CalibratedTree& calibrated = dating_.prior->calibrated();
  const double oldest = process_->oldest();
  double on_pace = tree.tip_count() - (calibrated.origin() ? 1 : 2);
  for (int v = tree.tip_count(); v <= tree.root(); ++v) {
    slopes_[v] = process_->at_node(v).slopes(std::min(ages[v], oldest));
    const double force = v == tree.root() ? root_force(ages[v]) : slopes_[v].of_density;
    forces[v] += force;
    on_pace += force;
  }
  for (const int v : weighted_) forces[v] += calibration_force(v, ages[v]);
  if (form_c_) on_pace += form_c_->add(log_ages, slopes_, forces);
  return dating_.dispersion == nullptr ? on_pace : on_pace + add_dispersion(forces);
}

// Returns the sum of what it adds.
double AgeForces::add_dispersion(std::span<double> forces) const {
  const Tree& tree = dating_.tree();
  const double amount = dating_.dispersion->amount();
  double sum = 0;
  for (int v = tree.tip_count(); v < tree.root(); ++v) {
    const Diversification::Slopes& above = slopes_[tree.parent(v)];
    const double nodes = tree.tips_below(v) - 1;
    const double z = nodes * std::max(0.0, above.level - slopes_[v].level);
    const double force = nodes * (1 - (1 + amount) / (1 + amount * z));
    forces[tree.parent(v)] += force * above.of_cumulative;
    forces[v] -= force * slopes_[v].of_cumulative;
    sum += force * (above.of_cumulative - slopes_[v].of_cumulative);
  }
  return sum;
}

}  // namespace stemcrown::moves
