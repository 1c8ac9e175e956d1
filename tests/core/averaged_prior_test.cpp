// The average over estimated rates, against plain sums on fine grids.

#include "stemcrown/priors/averaged_prior.hpp"

#include <boost/math/special_functions/expint.hpp>
#include <numeric>

#include "core/prior_cases.hpp"

namespace stemcrown::test {
namespace {

struct GridPoint {
  std::vector<double> rates;
  double log_weight;
};

// Every `step`-th node lies within 15% of its age in one draw of a Yule tree of height 100.
std::shared_ptr<const CalibratedTree> dated_tree(int tips, int step, std::optional<double> origin) {
  Rng rng = make_rng(tips);
  const Tree tree = random_tree(tips, rng);
  const CalibratedTree bare(tree, {{.node = tree.root(), .age = 100.0}});
  const auto ages = ExactPrior(bare, std::make_shared<BirthDeath>(0.04, 0)).draw(rng);
  std::vector<Calibration> calibrations;
  for (int v = tree.root(); v >= tips; v -= step) {
    calibrations.push_back({v, 0.85 * ages[v], 1.15 * ages[v]});
  }
  return std::make_shared<CalibratedTree>(tree, calibrations, origin);
}

// Birth and death are lognormal about 0.1. A death of sdlog 0 is none.
RateModel lognormal_rates(double birth_sdlog, double death_sdlog, double sampling) {
  const auto entry = [](double sdlog) {
    return RateModel::Entry{
        {"", 0, sdlog > 0 ? density::lognormal(std::log(0.1), sdlog) : nullptr}};
  };
  return {{entry(birth_sdlog), entry(death_sdlog)}, [sampling](std::span<const double> rates) {
            return std::make_shared<const BirthDeath>(rates[0], rates[1], sampling);
          }};
}

// Even in log(birth), and in log(death / birth) the finest where the two are nearly equal.
std::vector<GridPoint> rate_grid(double birth_sdlog, double death_sdlog, int steps) {
  std::vector<GridPoint> grid;
  for (int i = -steps; i <= steps; ++i) {
    const double score = 4.5 * i / steps;
    const double birth = 0.1 * std::exp(birth_sdlog * score);
    if (death_sdlog == 0) grid.push_back({{birth, 0}, -square(score) / 2});
    for (int j = -steps; j <= steps && death_sdlog > 0; ++j) {
      const double y = 13.0 * j / steps;
      const double death = birth * std::exp(1e-4 * std::sinh(y));
      const double death_score = std::log(death / 0.1) / death_sdlog;
      grid.push_back(
          {{birth, death}, std::log(std::cosh(y)) - (square(score) + square(death_score)) / 2});
    }
  }
  return grid;
}

void expect_agreement(const TreePriorSpec& spec, std::vector<GridPoint> grid) {
  const CalibratedTree& calibrated = *spec.calibrated;
  const Tree& tree = calibrated.tree();
  std::vector<int> nodes(tree.tip_count() - 1);
  std::iota(nodes.begin(), nodes.end(), tree.tip_count());
  std::vector<AgeDistribution> found(tree.node_count(), AgeDistribution(0.0));
  const auto accuracy = AveragedPrior(spec, {}).for_each_marginal(
      nodes, [&](int v, const AgeDistribution& marginal) { found[v] = marginal; });
  EXPECT_LE(accuracy.error(), AveragedPrior::kMostError);

  const auto at = [&](const GridPoint& point) {
    return ExactPrior(calibrated, spec.rates.make(point.rates), 1e-6);
  };
  double log_total = -kInfinity;
  for (GridPoint& point : grid) {
    if (spec.construction == Construction::kJoint) {
      const ExactPrior prior = at(point);
      point.log_weight += prior.log_integral() + joint_normaliser(calibrated, prior.model());
    }
    log_total = log_add(log_total, point.log_weight);
  }
  constexpr std::array kLevels{0.025, 0.1, 0.3, 0.5, 0.7, 0.9, 0.975};
  std::vector<std::array<double, kLevels.size()>> cdfs(tree.node_count());
  std::vector<double> means(tree.node_count());
  for (const GridPoint& point : grid) {
    const double weight = std::exp(point.log_weight - log_total);
    if (weight < 1e-7) continue;
    for_each_marginal(at(point), Nodes::kAll, [&](int v, const AgeDistribution& marginal) {
      means[v] += weight * marginal.mean();
      for (std::size_t i = 0; i < kLevels.size(); ++i) {
        cdfs[v][i] += weight * marginal.cdf(found[v].quantile(kLevels[i]));
      }
    });
  }
  for (const int v : nodes) {
    EXPECT_NEAR(found[v].mean() / means[v], 1, AveragedPrior::kMostError) << v;
    for (std::size_t i = 0; i < kLevels.size(); ++i) {
      EXPECT_NEAR(cdfs[v][i], kLevels[i], AveragedPrior::kMostError) << v;
    }
  }
}

TEST(StatisticalAverage, FollowsAgesThatTheRatesFixSharply) {
  expect_agreement({dated_tree(400, 100, 150), lognormal_rates(2.5, 0, 1)}, rate_grid(2.5, 0, 200));
}

TEST(StatisticalAverage, CoversDeathAboveAndBelowBirth) {
  expect_agreement({dated_tree(12, 4, {}), lognormal_rates(1, 1, 0.5)}, rate_grid(1, 1, 60));
}

TEST(StatisticalAverage, FollowsTheThinRidgeOfAWideJointPrior) {
  expect_agreement({dated_tree(12, 6, 130), lognormal_rates(4, 4, 0.01), Construction::kJoint},
                   rate_grid(4, 4, 70));
}

// The ages depend only on birth * sampling and birth - death, whose prior has a closed form here.
TEST(StatisticalAverage, FollowsABentRidgeAmongThreeRates) {
  constexpr double kMean = 10;
  const RateModel::Entry rate{{"", 0, density::exponential(kMean)}};
  const RateModel rates{
      {rate, rate, {{"", 0, density::uniform(0, 1), 1}}}, [](std::span<const double> values) {
        return std::make_shared<const BirthDeath>(values[0], values[1], values[2]);
      }};
  std::vector<GridPoint> grid;
  for (int i = -60; i <= 20; ++i) {
    for (int j = -45; j <= 45; ++j) {
      const double product = std::exp(0.25 * i);
      const double net = 0.01 * std::sinh(0.2 * j);
      const double birth = std::max(product, net);
      const double density = std::exp(net / kMean) * boost::math::expint(1, 2 * birth / kMean);
      grid.push_back({{birth, birth - net, product / birth},
                      std::log(density * product * std::cosh(0.2 * j))});
    }
  }
  for (const int tips : {6, 10, 16}) {
    expect_agreement({dated_tree(tips, tips, 130), rates, Construction::kJoint}, grid);
  }
}

TEST(StatisticalAverage, FindsAJointTargetFarInTheTailOfThePrior) {
  std::vector<GridPoint> grid;
  for (int i = -120; i <= 0; ++i)
    grid.push_back({{0.1 * std::exp(0.01 * i), 0}, -square(0.1 * i) / 2});
  expect_agreement({dated_tree(100, 3, {}), lognormal_rates(0.1, 0, 1), Construction::kJoint},
                   grid);
}

TEST(Average, AdmitsTheErrorOfTooFewPoints) {
  const TreePriorSpec spec{dated_tree(400, 100, 150), lognormal_rates(2.5, 0, 1)};
  const auto accuracy = AveragedPrior(spec, {.points = 8})
                            .for_each_marginal(std::array{spec.calibrated->tree().root() - 1},
                                               [](int, const AgeDistribution&) {});
  EXPECT_EQ(accuracy.points, 8);
  EXPECT_GT(accuracy.error(), AveragedPrior::kMostError);
}

}  // namespace
}  // namespace stemcrown::test
