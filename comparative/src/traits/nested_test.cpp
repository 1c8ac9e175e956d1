#include "stemcrown/traits/nested_test.hpp"

#include "stemcrown/traits/nesting.hpp"
#include "stemcrown/traits/tails.hpp"

namespace stemcrown::traits {
namespace {

// The covariances of `outer` with the means of `inner`.
Family halfway(const Family& inner, Family outer, int node_count) {
  outer.restricted = true;
  outer.drift = inner.drift;
  outer.targets_differ = inner.targets_differ;
  outer.root_value = inner.root_value;
  outer.optimum = inner.optimum;
  if (inner.kind == outer.kind) {
    outer.root = inner.root;
  } else {
    if (outer.root == Family::Root::kFree) outer.root = Family::Root::kOptimum;
    if (outer.kind == Model::Kind::kOu) std::swap(outer.root_value, outer.optimum);
  }
  if (!inner.targets_differ) return outer;
  const std::vector<int> within = enclosing_regimes(outer.painting, inner.painting, node_count);
  for (const int regime : within) {
    outer.target_owners.push_back(
        static_cast<int>(std::ranges::find(within, regime) - within.begin()));
  }
  return outer;
}

// Whether `inner` holds a parameter of `outer` at an end of its range.
bool is_at_an_edge(const Family& inner, const Family& outer, int traits) {
  const bool pull_has_edge = outer.pull_form != Family::Pull::kFull || traits == 1;
  return (inner.kind != outer.kind && pull_has_edge) ||
         (outer.estimates_lambda && !inner.estimates_lambda &&
          (inner.lambda == 0 || inner.lambda == 1)) ||
         (outer.estimates_error && !inner.estimates_error && inner.error.size() == 0);
}

// The test of the further means of `outer`, as a chi-square statistic with `degrees`. It is exact
// for one trait or one term, if the covariance is known but for the rate matrix.
double mean_statistic(const Phylogeny& phylogeny, const FittedFamily& middle,
                      const FittedFamily& outer, int degrees) {
  const Model& held = middle.fit.best.model;
  const Profile without(phylogeny, middle.family, middle.data, held.regimes[0]);
  const Profile with(phylogeny, outer.family, outer.data, held.regimes[0]);
  const double total = without.residual_squares(held);
  const double gain = total - with.residual_squares(held);
  const double traits = held.traits();
  const double terms = degrees / traits;
  const double most = std::min(traits, terms);
  const double trace = traits * gain / total;
  if (outer.family.sigma2 || trace >= most) return gain;
  const Whitened& whitened = middle.fit.best.whitened;
  const double spare =
      (whitened.count * whitened.data_columns - middle.fit.best.mean_count() - degrees) / traits;
  const double residual_degrees = most * (spare - traits + most);
  const double f = std::max(0.0, residual_degrees / degrees * trace / (most - trace));
  return chi_square_with_tail(f_tail(f, degrees, residual_degrees), degrees);
}

// A ratio of restricted likelihoods is too large on average by about this factor. The term for a
// small regime is Bartlett's, for variances. That for the whole tree is a rule from simulations.
double small_sample_factor(const Fit& fit, const Family& family, int node_count) {
  const double traits = fit.best.model.traits();
  const double spare = fit.observations - fit.best.mean_count() / traits;
  double factor = 1 + 1.5 / std::max(1.0, spare - traits + 1);
  if (!family.rates_differ && !family.pulls_differ) return factor;
  std::vector<double> contrasts(family.painting.size());
  for (int v = 0; v < node_count; ++v) {
    for (const auto& [regime, share] : family.painting.along(v)) contrasts[regime] += share / 2;
  }
  const int others = std::max(1, family.painting.size() - 1);
  for (const double own : contrasts) factor += 1 / (3 * others * traits * std::max(own, 1.0));
  return factor;
}

Fit restricted_fit(const Phylogeny& phylogeny, const FittedFamily& own) {
  if (own.family.restricted) return own.fit;
  Family family = own.family;
  family.restricted = true;
  return refit_family(phylogeny, family, own.data, {own.fit.best.model});
}

}  // namespace

double nested_p_value(const Phylogeny& phylogeny, const FittedFamily& inner,
                      const FittedFamily& outer) {
  const int node_count = phylogeny.tree->node_count();
  const int of_covariance =
      std::max(0, outer.fit.covariance_parameters - inner.fit.covariance_parameters);
  const int of_means = std::max(0, outer.fit.best.mean_count() - inner.fit.best.mean_count());
  const int degrees = of_covariance + of_means;
  if (degrees == 0 || !inner.fit.converged || !outer.fit.converged) return std::nan("");

  const Fit null = restricted_fit(phylogeny, inner);
  const Family family = halfway(inner.family, outer.family, node_count);
  const Fit middle = refit_family(
      phylogeny, family, inner.data,
      {outer.fit.best.model, as_start(null.best.model, inner.family, family, phylogeny)});
  if (!null.converged || !middle.converged) return std::nan("");

  double statistic = 0;
  if (of_covariance > 0) {
    statistic += std::max(0.0, 2 * (middle.best.log_likelihood - null.best.log_likelihood)) /
                 small_sample_factor(middle, family, node_count);
  }
  if (of_means > 0)
    statistic += mean_statistic(phylogeny, {family, inner.data, middle}, outer, of_means);
  constexpr double kNoGain = 1e-5;
  if (statistic < kNoGain) return 1;
  const double tail = chi_square_tail(statistic, degrees);
  if (of_covariance == 0 || !is_at_an_edge(inner.family, outer.family, middle.best.model.traits()))
    return tail;
  // Half of all estimates of such a parameter stay at the edge, and gain nothing.
  return (tail + (degrees > 1 ? chi_square_tail(statistic, degrees - 1) : 0)) / 2;
}

}  // namespace stemcrown::traits
