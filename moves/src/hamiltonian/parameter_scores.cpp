#include "hamiltonian/parameter_scores.hpp"

#include "stemcrown/priors/mixed_clock.hpp"

namespace stemcrown::moves {
namespace {

double scale_part(State& state, const Parameter& parameter, int part, double log_factor) {
  state.set(parameter.part(part), parameter.get(state, part) * std::exp(log_factor));
  return log_factor;
}

}  // namespace

// The scores may be more than the variances, since the noise and the Brownian motion are known best
// apart, and the groups too. Any such shifts commute, which is all that a path needs.
ParameterScores::ParameterScores(const DatingModel& dating, const Movables& movables,
                                 std::shared_ptr<NormaliserTable> table)
    : dating_(dating), movables_(movables), table_(std::move(table)) {
  if (movables_.pace) written_ = paced_ = dating.prior->free_rates_per_time();
  if (movables_.mean_rate) written_.push_back(&dating.clock->rate());
  const Parameter& variance = dating.relaxed->variance();
  if (!variance.spec().is_free()) return;
  written_.push_back(&variance);
  const auto* mixed = dynamic_cast<const MixedClock*>(dating.relaxed);
  const std::array all{0, movables_.groups};
  const bool has_two = mixed != nullptr && mixed->has_free_variances();
  if (has_two) {
    written_.push_back(&mixed->autocorrelation());
    stretches_.push_back({all, false, true, [mixed](State& state, double x) {
                            return mixed->scale_variances(state, 0, x);
                          }});
    stretches_.push_back({all, true, false, [mixed](State& state, double x) {
                            return mixed->scale_variances(state, x, 0);
                          }});
  } else {
    stretches_.push_back({all, true, true, [&variance](State& state, double x) {
                            return variance.scale(state, x);
                          }});
  }
  for (int g = 0; g < movables_.groups && movables_.groups > 1; ++g) {
    stretches_.push_back({{g, g + 1}, true, true, [&variance, g](State& state, double x) {
                            return scale_part(state, variance, g, x);
                          }});
  }
  if (movables_.pace && movables_.node_rates && (has_two || mixed == nullptr))
    follows_pace_ = stretches_.data();
}

std::vector<const Factor*> ParameterScores::factors() const {
  std::vector<const Factor*> found(written_.begin(), written_.end());
  if (movables_.pace) found.push_back(&dating_.prior->normaliser());
  return found;
}

double ParameterScores::log_normaliser(const State& state) const {
  const TreePrior& prior = *dating_.prior;
  if (!movables_.pace) return 0;
  return prior.spec().construction == Construction::kJoint ? prior.normaliser().log_density(state)
                                                           : -prior.exact(state).log_integral();
}

double ParameterScores::change_pace(State& state, double log_factor) const {
  double log_jacobian = follows_pace_ == nullptr ? 0 : follows_pace_->write(state, log_factor);
  for (const Parameter* rate : paced_) log_jacobian += rate->scale(state, log_factor);
  return log_jacobian;
}

double ParameterScores::log_priors(const State& state) const {
  double sum = 0;
  for (const Parameter* parameter : written_) sum += parameter->log_density(state);
  return sum;
}

double ParameterScores::place(State& state, std::span<const double> scores,
                              const TreePoint& point) const {
  const double* root = point.rates_at(dating_.tree().root());
  state.rollback();
  double log_jacobian =
      movables_.pace ? change_pace(state, root[movables_.groups] - std::log(paced_[0]->get(state)))
                     : 0;
  for (int i = 0; i < size(); ++i) log_jacobian += stretches_[i].write(state, scores[i]);
  for (int g = 0; g < movables_.groups; ++g) {
    if (movables_.mean_rate)
      log_jacobian += scale_part(state, dating_.clock->rate(), g,
                                 root[g] - std::log(dating_.clock->rate().get(state, g)));
    const auto [noise, brownian] = *dating_.relaxed->variances(state, g);
    point.noise[g] = noise;
    point.brownian[g] = brownian;
  }
  return log_jacobian + log_priors(state);
}

void ParameterScores::measure_priors(State& state) {
  constexpr double kNudge = 1e-6;
  double density = log_priors(state);
  const auto measure = [&](double log_jacobian) {
    const double before = std::exchange(density, log_priors(state));
    const double force = (density - before + log_jacobian) / kNudge;
    prior_forces_.push_back(std::isfinite(force) ? force : 0);
  };
  prior_forces_.clear();
  for (const Stretch& stretch : stretches_) measure(stretch.write(state, kNudge));
  for (int g = 0; g < movables_.groups; ++g)
    measure(movables_.mean_rate ? scale_part(state, dating_.clock->rate(), g, kNudge) : 0);
  if (!movables_.pace) return;
  const auto normaliser = [&] {
    const TreePrior& prior = *dating_.prior;
    return prior.spec().construction == Construction::kJoint ? log_normaliser(state)
                                                             : table_->at(prior, state);
  };
  const double before = normaliser();
  const double log_jacobian = change_pace(state, kNudge);
  measure(log_jacobian + normaliser() - before);
}

void ParameterScores::pull_root(const TreePoint& forces) const {
  double* on_root = forces.rates_at(dating_.tree().root());
  for (int r = 0; r < movables_.rates; ++r) on_root[r] += prior_forces_[size() + r];
  if (follows_pace_ != nullptr) on_root[movables_.groups] += force_on(*follows_pace_, forces);
}

void ParameterScores::pull(const TreePoint& forces, std::span<double> on_scores) const {
  for (int i = 0; i < size(); ++i)
    on_scores[i] = prior_forces_[i] + force_on(stretches_[i], forces);
}

double ParameterScores::force_on(const Stretch& stretch, const TreePoint& forces) {
  double sum = 0;
  for (int g = stretch.groups[0]; g < stretch.groups[1]; ++g)
    sum += (stretch.noise ? forces.noise[g] : 0) + (stretch.brownian ? forces.brownian[g] : 0);
  return sum;
}

}  // namespace stemcrown::moves
