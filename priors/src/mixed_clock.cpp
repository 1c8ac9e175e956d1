#include "stemcrown/priors/mixed_clock.hpp"

#include <numbers>
#include <ranges>

#include "stemcrown/core/log_product.hpp"

namespace stemcrown {

MixedClock::MixedClock(Model& model, const ClockSpec& spec)
    : RelaxedClock(model, spec),
      autocorrelation_(
          model.add_factor<Parameter>(model, spec.autocorrelation, Parameter::Owner::kClock)),
      time_scale_(spec.time_scale) {
  reads_whole(autocorrelation_.part());
  const std::vector<std::string> names = spec.group_names();
  for (int g = 0; g < group_count(); ++g) {
    const std::string suffix = group_count() > 1 ? "(" + names[g] + ")" : "";
    node_rates_.push_back(model.state.add_variable(tree().node_count(), 0, "node_rates" + suffix));
    reads_whole(node_rates_.back(), g);
    model.auxiliaries.push_back(
        {node_rates_.back(), [this, g](const State& state) { return variance().get(state, g); }});
  }
  start(model);
}

RelaxedClock::Variances MixedClock::split(const State& state, double variance) const {
  const double share = autocorrelation_.get(state);
  return {(1 - share) * variance, share * variance / time_scale_};
}

// Between two nodes the midpoint is that of a Brownian bridge. Towards a tip it is half a branch of
// free motion.
MixedClock::Term MixedClock::branch_term(const Variances& parts, std::span<const double> nodes,
                                         int v, double duration) const {
  const double quarter = parts.brownian * duration / 4;
  const double above = nodes[tree().parent(v)];
  if (tree().is_tip(v)) return {above, parts.noise / 2 + quarter, parts.noise + 2 * quarter};
  return {(above + nodes[v]) / 2, parts.noise / 2, parts.noise + quarter};
}

void MixedClock::get_node_rates(const State& state, int group, std::span<double> log_rates,
                                Rng& /*rng*/) const {
  std::ranges::copy(node_rates(state, group), log_rates.begin());
}

void MixedClock::set_node_rates(State& state, int group, std::span<const double> log_rates) const {
  for (int v = tree().tip_count(); v < tree().root(); ++v)
    state.set(node_rates_[group], v, log_rates[v]);
}

void MixedClock::draw_rates(State& state, Rng& rng) const {
  for (int g = 0; g < group_count(); ++g) {
    const double brownian = variances(state, g)->brownian;
    for (const int v : std::views::reverse(tree().internal_nodes()) | std::views::drop(1)) {
      const double spread = brownian * duration(state, v);
      const double above = state.get(node_rates_[g], tree().parent(v));
      state.set(node_rates_[g], v, above - spread / 2 + std::sqrt(spread) * draw_normal(rng));
    }
  }
  RelaxedClock::draw_rates(state, rng);
}

void MixedClock::draw_log_rates(const View& view, std::span<double> log_rates, Rng& rng) const {
  for (int v = 0; v < tree().root(); ++v) {
    const RateStep step = rate_step(*view.state, view.group, v);
    log_rates[v] = step.mean + std::sqrt(step.variance) * draw_normal(rng);
  }
}

RelaxedClock::RateStep MixedClock::rate_step(const State& state, int group, int v) const {
  const Term term =
      branch_term(*variances(state, group), node_rates(state, group), v, duration(state, v));
  return {false, std::log(rate().get(state, group)) + term.centre - term.drift, term.variance};
}

double MixedClock::expected_log_rate(const State& state, int group, int v) const {
  return rate_step(state, group, v).mean;
}

// That is a step in the odds of the autocorrelation, and then a scaling of the variance by a factor
// that does not depend on it, so the two Jacobians multiply.
double MixedClock::scale_variances(State& state, double log_noise_factor,
                                   double log_brownian_factor) const {
  const double share = autocorrelation_.get(state);
  const double log_ratio = log_brownian_factor - log_noise_factor;
  const OddsStep step = step_odds(share, 1 - share, log_ratio);
  state.set(autocorrelation_.part(), step.part);
  return step.log_jacobian +
         variance().scale(state, log_noise_factor + std::log1p(share * std::expm1(log_ratio)));
}

double MixedClock::rescale_time(State& state, double log_factor) const {
  const double log_jacobian = Clock::rescale_time(state, log_factor);
  if (has_free_variances()) return log_jacobian + scale_variances(state, 0, -log_factor);
  const bool is_all_brownian = variance().spec().is_free() && autocorrelation_.get(state) == 1;
  return log_jacobian + (is_all_brownian ? variance().scale(state, -log_factor) : 0);
}

// RelaxedClock adds the variance's part in the branches' terms, but not in the nodes'.
double MixedClock::sum_terms(const View& view, std::span<const int> terms) const {
  const Variances parts = split(*view.state, view.variance);
  const std::span<const double> nodes = node_rates(*view.state, view.group);
  const double per_variance = 1 / view.variance;
  LogProduct scales;
  double squares = 0;
  for (const int v : terms) {
    const Term term = branch_term(parts, nodes, v, view.durations[v]);
    squares += square(view.log_rates[v] - view.log_mean - term.centre + term.drift) / term.variance;
    double scale = term.variance * per_variance;
    if (!tree().is_tip(v)) {
      const double spread = parts.brownian * view.durations[v];
      squares += square(nodes[v] - nodes[tree().parent(v)] + spread / 2) / spread;
      scale *= 2 * std::numbers::pi * spread;
    }
    scales.multiply(scale);
  }
  return -(squares + scales.log()) / 2;
}

// Every drift and variance is in proportion to the clock's variance.
void MixedClock::add_statistics(const View& view, Statistics& statistics) const {
  const Variances unit = split(*view.state, 1);
  const std::span<const double> nodes = node_rates(*view.state, view.group);
  const auto add = [&](double value, const Term& term, double of_mean) {
    const double residual = value - term.centre;
    statistics.scatter[0] += square(residual) / term.variance;
    statistics.scatter[1] -= of_mean * 2 * residual / term.variance;
    statistics.scatter[2] += of_mean / term.variance;
    statistics.linear[0] -= residual * term.drift / term.variance;
    statistics.linear[1] += of_mean * term.drift / term.variance;
    statistics.drift += square(term.drift) / (2 * term.variance);
  };
  for (int v = 0; v < tree().root(); ++v) {
    add(view.log_rates[v] - view.log_mean, branch_term(unit, nodes, v, view.durations[v]), 1);
    if (tree().is_tip(v)) continue;
    const double spread = unit.brownian * view.durations[v];
    add(nodes[v], {nodes[tree().parent(v)], spread / 2, spread}, 0);
    ++statistics.count;
  }
}

}  // namespace stemcrown
