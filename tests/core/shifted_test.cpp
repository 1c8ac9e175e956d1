#include "stemcrown/core/shifted.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "stemcrown/core/marginals.hpp"
#include "stemcrown/shifts/scan.hpp"
#include "stemcrown/shifts/sister_groups.hpp"
#include "stemcrown/simulation/shifted_trees.hpp"

namespace stemcrown {
namespace {

struct ShiftedPrior {
  ShiftedPrior(const Tree& tree, const std::vector<Shift>& shifts, const std::vector<Epoch>& rates,
               std::optional<double> origin, std::vector<Calibration> calibrations = {})
      : calibrated(tree, with_bounds(tree, shifts, std::move(calibrations)), origin),
        exact(calibrated,
              ShiftedDiversification::make(std::make_shared<ShiftLayout>(calibrated, shifts),
                                           processes(rates))) {}

  static std::vector<Calibration> with_bounds(const Tree& tree, const std::vector<Shift>& shifts,
                                              std::vector<Calibration> all) {
    std::ranges::copy(shift_bounds(tree, shifts), std::back_inserter(all));
    return all;
  }
  static ShiftedDiversification::Processes processes(const std::vector<Epoch>& rates) {
    ShiftedDiversification::Processes all;
    for (const Epoch& own : rates) all.push_back(std::make_shared<BirthDeath>(std::vector{own}));
    return all;
  }

  CalibratedTree calibrated;
  ExactPrior exact;
};

// A shift's probability sums over the lineages that are alive at its age. This follows one lineage
// forwards, picks one of those at random, and returns their number and the tips that the rest
// leave.
std::pair<int, int> pick_lineage(const Epoch& rates, double from, double shift_age, Rng& rng) {
  const int alive =
      simulate_process({{0, rates.birth, rates.death, 1}}, from - shift_age, rng).tips;
  int tips = 0;
  for (int i = 1; i < alive; ++i) tips += simulate_process({rates}, shift_age, rng).tips;
  return {alive, tips};
}

void expect_mean(double expected, const std::function<double(Rng&)>& draw) {
  constexpr int kRuns = 1'200'000;
  Rng rng = make_rng(1);
  double sum = 0;
  double squares = 0;
  for (int i = 0; i < kRuns; ++i) {
    const double value = draw(rng);
    sum += value;
    squares += value * value;
  }
  EXPECT_NEAR(sum / kRuns, expected, 4.5 * std::sqrt(squares) / kRuns);
  EXPECT_LT(std::sqrt(squares), 0.03 * sum);
}

const std::vector<Epoch> kShiftRates{{0, 0.5, 0.2, 0.7}, {0, 1.1, 0.4, 0.5}, {0, 0.3, 0.1, 0.9}};
const std::vector kLadderOfFour{4, 4, 5, 6, 5, 6, kNoNode};

TEST(StatisticalShifts, ProbabilitiesAgreeWithForwardSimulation) {
  const auto probability = [](const std::vector<int>& parents) {
    return std::exp(ShiftedPrior(Tree(parents), {{4, 1.2}}, {kShiftRates[0], kShiftRates[1]}, 3)
                        .exact.log_probability());
  };
  // Of four tips, six pairs can be the clade, and the other two then have three arrangements.
  expect_mean(
      6 * (2 * probability(kLadderOfFour) + probability({4, 4, 5, 5, 6, 6, kNoNode})),
      [](Rng& rng) {
        const auto [alive, outside] = pick_lineage(kShiftRates[0], 3, 1.2, rng);
        return outside == 2 && simulate_process({kShiftRates[1]}, 1.2, rng).tips == 2 ? alive : 0;
      });
}

TEST(StatisticalShifts, NestedOnesDoToo) {
  const ShiftedPrior prior(Tree(kLadderOfFour), {{4, 1}, {5, 2}},
                           {kShiftRates[0], kShiftRates[2], kShiftRates[1]}, 3);
  expect_mean(12 * std::exp(prior.exact.log_probability()), [](Rng& rng) {
    const auto [alive, outside] = pick_lineage(kShiftRates[0], 3, 2, rng);
    const auto [alive_within, between] = pick_lineage(kShiftRates[1], 2, 1, rng);
    return outside == 1 && between == 1 && simulate_process({kShiftRates[2]}, 1, rng).tips == 2
               ? alive * alive_within
               : 0;
  });
}

struct RandomShift {
  explicit RandomShift(std::uint64_t seed)
      : rng(make_rng(seed)),
        dated(simulate_tree_from_origin(BirthDeath(1, 0.3), 4 + draw_index(rng, 25), 3, rng)),
        node(draw_index(rng, dated.tree.root())),
        age((dated.ages[node] + dated.ages[dated.tree.parent(node)]) / 2) {}

  Rng rng;
  DatedTree dated;
  int node;
  double age;
};

RC_GTEST_PROP(Shifts, ChangeNothingIfTheProcessesAreTheSame, (std::uint64_t seed)) {
  const RandomShift own(seed);
  const ShiftedPrior shifted(own.dated.tree, {{own.node, own.age}},
                             {kShiftRates[0], kShiftRates[0]}, 3);
  const ExactPrior plain(shifted.calibrated,
                         std::make_shared<BirthDeath>(std::vector{kShiftRates[0]}));
  RC_ASSERT(std::abs(shifted.exact.log_probability() - plain.log_probability()) < 1e-8);
}

RC_GTEST_PROP(Shifts, LeaveTheRootItsCalibrationAndDrawsTheirMarginals, (std::uint64_t seed)) {
  RandomShift own(seed);
  const int root = own.dated.tree.root();
  const double low = seed % 2 == 0 ? own.age : 3;
  const ShiftedPrior prior(own.dated.tree, {{own.node, own.age}}, {kShiftRates[0], kShiftRates[1]},
                           std::nullopt, {{.node = root, .min = low, .max = 5}});
  RC_ASSERT(std::abs(root_marginal(prior.exact).mean() - (low + 5) / 2) < 1e-7);
  constexpr int kDraws = 300;
  std::vector<std::vector<double>> draws(kDraws);
  for (auto& ages : draws) ages = prior.exact.draw(own.rng);
  RC_ASSERT(std::isfinite(prior.exact.log_density(draws[0])));
  for_each_marginal(prior.exact, Nodes::kAll, [&](int v, const AgeDistribution& marginal) {
    double sum = 0;
    for (const auto& ages : draws) sum += marginal.cdf(ages[v]) - 0.5;
    RC_ASSERT(std::abs(sum) < 5.5 * std::sqrt(kDraws / 12.0));
  });
}

RC_GTEST_PROP(ShiftTests, HaveTheLikelihoodOfTheEngine, (std::uint64_t seed)) {
  const RandomShift own(seed);
  const Tree& tree = own.dated.tree;
  const std::vector<Calibration> calibrations{
      {.node = tree.root() - 1, .density = density::lognormal(0, 0.5)}};
  const CalibratedTree calibrated(tree, calibrations, 3);
  const UndatedShiftTest test(calibrated, {true, 1});
  const auto by_engine = [&](const Epoch& inside) {
    return ShiftedPrior(tree, {{own.node, own.age}}, {kShiftRates[0], inside}, 3, calibrations)
        .exact.log_probability();
  };
  const auto by_test = [&](const Epoch& inside) {
    return test.log_likelihood(kShiftRates[0], inside, own.node, own.age);
  };
  RC_ASSERT(std::abs(by_test(kShiftRates[1]) - by_test(kShiftRates[0]) - by_engine(kShiftRates[1]) +
                     by_engine(kShiftRates[0])) < 1e-5);
}

TEST(ShiftTests, TheClosedFormAgreesWithTheEngine) {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    const RandomShift own(seed);
    if (own.dated.tree.is_tip(own.node)) continue;
    const RateFamily family{seed % 2 == 0, seed % 3 == 0 ? 0.3 : 1};
    const CalibratedTree bare(own.dated.tree, {}, 3);
    EXPECT_NEAR(DatedShiftTest(own.dated.tree, 3, family).log_ratio(own.node, own.age),
                UndatedShiftTest(bare, family).log_ratio(own.node, own.age), 2e-3)
        << seed;
  }
}

TEST(ShiftTests, AnUnknownAgeIsIntegratedOut) {
  const CalibratedTree calibrated(
      Tree(kLadderOfFour), {{.node = 4, .min = 0.5, .max = 1}, {.node = 6, .min = 2, .max = 3}});
  const UndatedShiftTest test(calibrated, {true, 1});
  constexpr int kSteps = 500;
  double sum = 0;
  for (int i = 0; i < kSteps; ++i)
    sum += 2.5 / kSteps *
           std::exp(test.log_likelihood(kShiftRates[0], kShiftRates[1], 4,
                                        0.5 + 2.5 * (i + 0.5) / kSteps));
  EXPECT_NEAR(test.log_likelihood(kShiftRates[0], kShiftRates[1], 4, std::nullopt), std::log(sum),
              1e-4);
}

// The chance that so many ancestors are the oldest nodes of the tree is below 1e-308.
TEST(ShiftTests, ADeepOldLadderDoesNotUnderflow) {
  Rng rng = make_rng(1);
  std::vector<double> row{0.1};
  for (int i = 0; i < 300; ++i) row.push_back(0.96 + 1e-4 * i);
  row.push_back(1);
  for (int i = 0; i < 3000; ++i) row.push_back(0.9 * draw_uniform(rng));
  const DatedTree dated = join_neighbours(row);
  const int cherry = static_cast<int>(std::ranges::find(dated.ages, 0.1) - dated.ages.begin());
  const CalibratedTree bare(dated.tree, {}, 1);
  const double expected = UndatedShiftTest(bare, {}).log_ratio(cherry, 0.95);
  EXPECT_NEAR(DatedShiftTest(dated.tree, 1, {}).log_ratio(cherry, 0.95), expected, 1e-2);
}

TEST(SisterGroups, HaveTheirTextbookValues) {
  const DatedTree dated = join_neighbours(std::vector<double>{1, 2, 1, 3, 1, 5, 4});
  const int six = dated.tree.left(dated.tree.root());
  const SisterStatistics found =
      SisterGroups(dated.tree, dated.ages)
          .at(dated.tree.tips_below(six) == 6 ? six : dated.tree.sibling(six));
  EXPECT_DOUBLE_EQ(found.slowinski_guyer, 4.0 / 7);
  EXPECT_NEAR(found.mcconway_sims,
              1.629 * (5 * std::log(5) - 12 * std::log(6) - 4 * std::log(2) + 8 * std::log(8)),
              1e-12);
  EXPECT_NEAR(found.perfect_information,
              2 * (5 * std::log(5.0 / 13) + std::log(1.0 / 9) - 6 * std::log(6.0 / 22)), 1e-12);
}

TEST(StatisticalShiftedTrees, HaveTheExpectedNumbersOfTips) {
  TreeRecipe recipe{.process = std::make_shared<BirthDeath>(0.5, 0), .start = 2, .from_root = true};
  expect_mean(2 * std::exp(1),
              [&](Rng& rng) { return simulate_tree(recipe, rng).dated.tree.tip_count(); });
  recipe.shifts = {{0.5, recipe.process}, {1, std::make_shared<BirthDeath>(0.5, 0)}};
  expect_mean(2 * std::exp(1),
              [&](Rng& rng) { return simulate_tree(recipe, rng).dated.tree.tip_count(); });
  recipe.shifts = {{1, std::make_shared<BirthDeath>(1.5, 0)}};
  expect_mean(std::exp(1.5), [&](Rng& rng) {
    const ShiftedTree made = simulate_tree(recipe, rng);
    return made.dated.tree.tips_below(made.shifted[0]);
  });
}

TEST(StatisticalShiftedTrees, ReshuffledOnesAreBalancedOneTimeInThree) {
  expect_mean(1.0 / 3, [](Rng& rng) {
    const Tree tree = reshuffle_tree(std::array{1.0, 2.0, 3.0}, rng).tree;
    return tree.tips_below(tree.left(tree.root())) == 2 ? 1 : 0;
  });
}

}  // namespace
}  // namespace stemcrown
