#include "prior_terms.hpp"

#include "stemcrown/core/branch_law.hpp"

namespace stemcrown::moves {

std::vector<const Factor*> PriorTerms::factors() const {
  std::vector<const Factor*> found{dating_.prior};
  if (dating_.dispersion != nullptr) found.push_back(dating_.dispersion);
  if (dating_.form_c != nullptr) found.push_back(dating_.form_c);
  return found;
}

bool PriorTerms::holds(int v) const {
  const TimeTree& dated = dating_.prior->time_tree();
  return dated.is_fixed(v) || dated.is_tied(v) ||
         (dating_.form_c != nullptr && dating_.form_c->is_cut(v));
}

void PriorTerms::read(const State& state, Rng& rng) {
  process_ = &dating_.prior->diversification(state);
  if (dating_.form_c != nullptr) intensities_ = dating_.form_c->draw_intensities(state, rng);
}

void PriorTerms::weigh_node(int v, AgePoints& points) const {
  const CalibratedTree& calibrated = dating_.prior->calibrated();
  const double least_age = dating_.dispersion == nullptr ? 0 : dating_.dispersion->least_age();
  for (int i = 0; i < kAgePoints; ++i) {
    const double age = points.age[i];
    if (age > calibrated.oldest_age() || age < least_age) {
      points.log_weight[i] = -kInfinity;
      continue;
    }
    points.log_weight[i] += log_node_term(calibrated, *process_, v, age);
    if (dating_.dispersion != nullptr) points.level[i] = process_->log_cumulative(age);
    if (dating_.form_c != nullptr && !holds(v))
      points.log_weight[i] += dating_.form_c->log_term(intensities_, *process_, v, age);
  }
}

void PriorTerms::weigh_branch(int v, const AgePairs& pairs, double* log_weights) const {
  if (dating_.dispersion == nullptr || dating_.tree().is_tip(v)) return;
  weigh_dispersion(dating_.dispersion->amount(), dating_.tree().tips_below(v) - 1, pairs,
                   log_weights);
}

void PriorTerms::hold_ancestors(const State& state, std::span<double> ages,
                                std::span<AgeGrid> grids) const {
  const TimeTree& dated = dating_.prior->time_tree();
  for (const TipAge& fossil : dated.calibrated().tip_ages()) {
    if (!dated.is_ancestor(state, fossil.tip)) continue;
    grids[dated.tree().parent(fossil.tip)].spacing = 0;
    ages[fossil.tip] -= dating_.clock->duration(state, fossil.tip);
  }
}

void learn_moments(std::span<double, 2> moments, double value, double weight) {
  constexpr double kFirstVariance = 0.01;
  const double deviation = value - moments[0];
  moments[0] += weight * deviation;
  moments[1] = weight == 1 ? kFirstVariance : std::lerp(moments[1], square(deviation), weight / 2);
}

// Powers of two let nodes that a short branch ties together move together.
AgeGrid suited_grid(std::span<const double, 2> moments) {
  constexpr double kDeviationsPerSpacing = 1.2;
  const double sd = std::clamp(std::sqrt(moments[1]), 1e-9, 1.0);
  return {std::exp2(std::round(std::log2(kDeviationsPerSpacing * sd))), moments[0]};
}

}  // namespace stemcrown::moves
