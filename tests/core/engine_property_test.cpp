// What must hold for any tree, calibrations and rates.

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "core/prior_cases.hpp"

namespace stemcrown::test {
namespace {

std::uint64_t any_seed() { return *rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>()); }

// The ages of `second`, divided by `unit`, are those of `first`; `index` maps the nodes.
void require_same_ages(const ExactPrior& first, const ExactPrior& second, double unit = 1,
                       const std::vector<int>& index = {}) {
  const auto own = marginals_of(first);
  const auto other = marginals_of(second);
  const Tree& tree = first.calibrated().tree();
  for (int v = tree.tip_count(); v <= tree.root(); ++v) {
    for (const double p : {0.05, 0.5, 0.95}) {
      const double found = other[index.empty() ? v : index[v]].cdf(unit * own[v].quantile(p));
      RC_ASSERT(std::abs(found - p) < 1e-7);
    }
  }
}

RC_GTEST_PROP(EngineProperty, DrawsFollowTheMarginals, ()) {
  RandomPrior problem(any_seed(), 25, true);
  const CalibratedTree calibrated(problem.tree, problem.calibrations(), problem.origin);
  const ExactPrior prior(calibrated, std::make_shared<BirthDeath>(problem.epochs));
  const auto marginals = marginals_of(prior);
  constexpr int kDraws = 400;
  const int tips = problem.tree.tip_count();
  std::vector<std::vector<double>> levels(tips - 1);
  for (int i = 0; i < kDraws; ++i) {
    std::vector<double> ages = prior.draw(problem.rng);
    prior.redraw(tips + draw_index(problem.rng, tips - 1), ages, problem.rng);
    RC_ASSERT(std::isfinite(prior.log_density(ages)));
    for (int k = 0; k < tips - 1; ++k) levels[k].push_back(marginals[tips + k].cdf(ages[tips + k]));
  }
  // By the Dvoretzky-Kiefer-Wolfowitz bound, a right node fails once in ten million times.
  const double limit = std::sqrt(std::log(2e7) / (2 * kDraws));
  for (auto& level : levels) {
    std::ranges::sort(level);
    for (int i = 0; i < kDraws; ++i) RC_ASSERT(std::abs(level[i] - (i + 0.5) / kDraws) < limit);
  }
}

RC_GTEST_PROP(EngineProperty, ComplementaryBoundsAddUpAndGiveTheMarginal, ()) {
  RandomPrior problem(any_seed(), 60, false);
  const auto model = std::make_shared<BirthDeath>(problem.epochs);
  const CalibratedTree whole(problem.tree, problem.calibrations(), problem.origin);
  const ExactPrior prior(whole, model);
  const int v = problem.tree.tip_count() + draw_index(problem.rng, problem.tree.tip_count() - 1);
  const double p = 0.02 + 0.96 * draw_uniform(problem.rng);
  const double cut = marginals_of(prior)[v].quantile(p);
  const auto share = [&](const Calibration& bound) {
    std::vector<Calibration> more = problem.calibrations();
    more.push_back(bound);
    const CalibratedTree part(problem.tree, more, problem.origin);
    return std::exp(ExactPrior(part, model).log_integral() - prior.log_integral());
  };
  const double younger = share({.node = v, .max = cut});
  RC_ASSERT(std::abs(younger + share({.node = v, .min = cut}) - 1) < 1e-8);
  RC_ASSERT(std::abs(younger - p) < 1e-7);
}

// Chains work at a looser tolerance, and a root with a long tail stretches every curve.
RC_GTEST_PROP(EngineProperty, TheToleranceHoldsUnderARootWithALongTail, ()) {
  RandomPrior problem(any_seed(), 40, true);
  std::vector<Calibration> calibrations = problem.calibrations();
  const int root = problem.tree.root();
  std::erase_if(calibrations, [&](const Calibration& c) { return c.node == root; });
  const std::array tails{density::soft_min(1),
                         density::lognormal(1, log_uniform(problem.rng, 0.05, 2))};
  calibrations.push_back({.node = root, .density = tails[draw_index(problem.rng, 2)]});
  const CalibratedTree calibrated(problem.tree, calibrations);
  const auto model = std::make_shared<BirthDeath>(problem.epochs);
  const ExactPrior tight(calibrated, model);
  const double loose = ExactPrior(calibrated, model, 1e-6).log_integral();
  RC_ASSERT(std::abs(loose - tight.log_integral()) < 1e-5);
  for (int i = 0; i < 20; ++i) {
    const double age = log_uniform(problem.rng, 1e-6, 2);
    RC_ASSERT(std::abs(tight.density_curve(root).at(age) - model->log_density(age)) < 1e-8);
  }
}

RC_GTEST_PROP(EngineProperty, TheOrderOfChildrenChangesNothing, ()) {
  RandomPrior problem(any_seed(), 40, true);
  const int count = problem.tree.node_count();
  std::vector<int> shuffled(count);
  for (int v = 0; v < count; ++v) {
    shuffled[v] = v;
    std::swap(shuffled[v], shuffled[draw_index(problem.rng, v + 1)]);
  }
  std::vector<int> parents(count, kNoNode);
  for (int v = 0; v < count - 1; ++v) parents[shuffled[v]] = shuffled[problem.tree.parent(v)];
  std::vector<int> numbering;
  const Tree turned(parents, &numbering);
  for (int& v : shuffled) v = numbering[v];
  std::vector<Calibration> moved = problem.calibrations();
  for (Calibration& c : moved) c.node = shuffled[c.node];

  const auto model = std::make_shared<BirthDeath>(problem.epochs);
  const CalibratedTree first(problem.tree, problem.calibrations(), problem.origin);
  const CalibratedTree second(turned, moved, problem.origin);
  const ExactPrior own(first, model);
  const ExactPrior other(second, model);
  RC_ASSERT(std::abs(own.log_integral() - other.log_integral()) < 1e-8);
  require_same_ages(own, other, 1, shuffled);
}

RC_GTEST_PROP(EngineProperty, TheUnitOfTimeChangesNothing, ()) {
  RandomPrior problem(any_seed(), 40, true);
  const double unit = log_uniform(problem.rng, 1e-4, 1e9);
  std::vector<Epoch> scaled;
  scaled.reserve(problem.epochs.size());
  for (const Epoch& e : problem.epochs) {
    scaled.push_back({e.from_age * unit, e.birth / unit, e.death / unit, e.survival});
  }
  const CalibratedTree first(problem.tree, problem.calibrations(), problem.origin);
  const CalibratedTree second(problem.tree, problem.calibrations(unit),
                              problem.origin ? std::optional(unit) : std::nullopt);
  require_same_ages({first, std::make_shared<BirthDeath>(problem.epochs)},
                    {second, std::make_shared<BirthDeath>(scaled)}, unit);
}

RC_GTEST_PROP(EngineProperty, RatesThatCannotBeToldApartGiveTheSameAges, ()) {
  RandomPrior problem(any_seed(), 40, true);
  const Epoch& rates = problem.epochs[0];
  const double sampling = rates.survival * log_uniform(problem.rng, 0.01, 1);
  const double birth = rates.birth * rates.survival / sampling;
  const CalibratedTree calibrated(problem.tree, problem.calibrations(), problem.origin);
  require_same_ages(
      {calibrated, std::make_shared<BirthDeath>(rates.birth, rates.death, rates.survival)},
      {calibrated,
       std::make_shared<BirthDeath>(birth, rates.death + birth - rates.birth, sampling)});
}

}  // namespace
}  // namespace stemcrown::test
