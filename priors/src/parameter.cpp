#include "stemcrown/priors/parameter.hpp"

namespace stemcrown {

double ParameterSpec::quantile(double p) const {
  if (!prior) return value;
  const double below = prior->lower() < 0 ? prior->cdf(0) : 0;
  const double within = (prior->upper() > upper ? prior->cdf(upper) : 1) - below;
  // Very diffuse priors have quantiles that round to the ends of the range.
  constexpr double kSmallest = 1e-100;
  return std::clamp(prior->quantile(std::min(below + p * within, 1 - kEpsilon)), kSmallest,
                    std::min(1 / kSmallest, upper * (1 - kEpsilon)));
}

Parameter::Parameter(Model& model, ParameterSpec spec, Owner owner,
                     const std::vector<std::string>& part_names)
    : Factor("the prior of " + spec.name, Role::kPrior), spec_(std::move(spec)), owner_(owner) {
  const double start = spec_.quantile(0.5);
  for (std::size_t i = 0; i < std::max<std::size_t>(1, part_names.size()); ++i) {
    const std::string part = part_names.size() > 1 ? "(" + part_names[i] + ")" : "";
    parts_.push_back(model.state.add_variable(1, start, spec_.name + part));
    reads(parts_.back());
  }
  if (spec_.is_free()) {
    model.columns.push_back({spec_.name, [this](const State& state) { return mean(state); }});
  }
  for (int i = 0; i < size() && size() > 1; ++i) {
    model.columns.push_back(
        {model.state.name(parts_[i]), [this, i](const State& state) { return get(state, i); }});
  }
}

double Parameter::mean(const State& state) const {
  double sum = 0;
  for (const Variable& part : parts_) sum += state.get(part);
  return sum / size();
}

double Parameter::scale(State& state, double log_factor) const {
  const double factor = std::exp(log_factor);
  for (const Variable& part : parts_) state.set(part, state.get(part) * factor);
  return size() * log_factor;
}

double Parameter::perturb(State& state, int index, double jump, Rng& rng) const {
  const double before = get(state, index);
  if (spec_.is_free() && spec_.upper == kInfinity) {
    state.set(parts_[index], before * std::exp(jump));
    return jump;
  }
  // This part moves against another, or against the room left above it.
  const int other = size() == 1 ? -1 : (index + 1 + draw_index(rng, size() - 1)) % size();
  const OddsStep step =
      step_odds(before, other < 0 ? spec_.upper - before : get(state, other), jump);
  state.set(parts_[index], step.part);
  if (other >= 0) state.set(parts_[other], step.rest);
  return step.log_jacobian;
}

void Parameter::draw(State& state, Rng& rng) const {
  const double wanted = spec_.is_free() ? spec_.quantile(draw_uniform(rng)) : spec_.value;
  if (size() == 1) {
    state.set(parts_[0], wanted);
    return;
  }
  for (const Variable& part : parts_) state.set(part, draw_exponential(rng));
  scale(state, std::log(wanted / mean(state)));
}

double Parameter::log_density(const State& state) const {
  if (!can_move()) return 0;
  for (const Variable& part : parts_) {
    if (!(state.get(part) > 0 && state.get(part) < spec_.upper)) return -kInfinity;
  }
  if (!spec_.is_free()) return 0;
  const double average = mean(state);
  const double of_mean = spec_.prior->log_pdf(average);
  return size() == 1 ? of_mean : of_mean - (size() - 1) * std::log(average);
}

}  // namespace stemcrown
