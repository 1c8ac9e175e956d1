#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "stemcrown/core/error.hpp"
#include "stemcrown/core/numeric.hpp"
#include "stemcrown/simulation/branch_rates.hpp"
#include "stemcrown/simulation/trees.hpp"

namespace stemcrown::test {
namespace {

class Average {
 public:
  void add(double value) {
    ++count_;
    sum_ += value;
    squares_ += value * value;
  }
  double mean() const { return sum_ / count_; }
  double error() const { return std::sqrt((squares_ / count_ - square(mean())) / count_); }

 private:
  double count_ = 0;
  double sum_ = 0;
  double squares_ = 0;
};

constexpr double kStandardErrors = 4.5;

testing::AssertionResult averages(const Average& found, double right, double its_error = 0) {
  if (std::abs(found.mean() - right) <= kStandardErrors * std::hypot(found.error(), its_error)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << found.mean() << " +- " << found.error() << ", not " << right;
}

bool is_ordered(const DatedTree& dated) {
  for (int v = 0; v < dated.tree.root(); ++v) {
    if (dated.ages[v] >= dated.ages[dated.tree.parent(v)]) return false;
    if (dated.tree.is_tip(v) != (dated.ages[v] == 0)) return false;
  }
  return true;
}

// What tells distributions of four-tip trees apart.
struct FourTips {
  void add(const DatedTree& dated) {
    const bool even = dated.tree.tips_below(dated.tree.left(6)) == 2;
    balanced.add(even ? 1 : 0);
    root.add(dated.ages[6]);
    youngest.add(std::min(dated.ages[4], dated.ages[5]));
    middle.add(std::max(dated.ages[4], dated.ages[5]));
  }

  Average balanced, root, middle, youngest;
};

// Decline in the youngest epoch, a mass extinction, and an epoch beyond the origin.
std::vector<Epoch> eventful_epochs() {
  return {{0, 0.3, 0.5, 0.8}, {1, 1.2, 0.2, 0.4}, {2, 0.9, 0.3, 1}, {5, 9, 0, 0.1}};
}

TEST(StatisticalSimulation, TheProcessLeavesTheKnownNumberOfTips) {
  Rng rng = make_rng(1);
  Average tips;
  Average single;
  for (int i = 0; i < 100'000; ++i) {
    const Survivors survivors = simulate_process(eventful_epochs(), 3, rng);
    ASSERT_EQ(survivors.dated.has_value(), survivors.tips >= 2);
    tips.add(survivors.tips);
    single.add(survivors.tips == 1 ? 1 : 0);
  }
  EXPECT_TRUE(averages(tips, 0.8 * 0.4 * std::exp(-0.2 + 1.0 + 0.6)));
  EXPECT_TRUE(averages(single, std::exp(BirthDeath(eventful_epochs()).log_single_descendant(3))));
}

TEST(StatisticalSimulation, ATreeOfGivenSizeIsTheProcessWhenItLeavesThatSize) {
  Rng rng = make_rng(1);
  const BirthDeath model(eventful_epochs());
  FourTips forward;
  FourTips from_origin;
  FourTips from_root;
  for (int i = 0; i < 400'000; ++i) {
    const Survivors survivors = simulate_process(eventful_epochs(), 3, rng);
    if (survivors.tips != 4 || !survivors.dated) continue;
    ASSERT_TRUE(is_ordered(*survivors.dated));
    forward.add(*survivors.dated);
    from_origin.add(simulate_tree_from_origin(model, 4, 3, rng));
    from_root.add(simulate_tree_from_root(model, 4, survivors.dated->ages[6], rng));
  }
  for (const FourTips& direct : {from_origin, from_root}) {
    EXPECT_TRUE(averages(direct.balanced, 1.0 / 3));
    for (const auto field :
         {&FourTips::balanced, &FourTips::root, &FourTips::middle, &FourTips::youngest}) {
      EXPECT_TRUE(averages(direct.*field, (forward.*field).mean(), (forward.*field).error()));
    }
  }
}

TEST(StatisticalSimulation, LognormalRatesHaveTheirMeanAndVariance) {
  Rng rng = make_rng(1);
  const Tree tree = simulate_tree_from_root(UniformAges(), 50'000, 1, rng).tree;
  const std::vector<double> rates = simulate_lognormal_rates(tree, 3, 0.4, rng);
  Average rate;
  Average spread;
  for (int v = 0; v < tree.root(); ++v) {
    rate.add(rates[v]);
    spread.add(square(std::log(rates[v] / 3) + 0.2));
  }
  EXPECT_TRUE(averages(rate, 3));
  EXPECT_TRUE(averages(spread, 0.4));
}

// (a,(b,c)), where half the branches above a, bc, and b or c last 2.5, 1.5 and 1.
TEST(StatisticalSimulation, AutocorrelatedRatesShareTheirPathFromTheRoot) {
  const Tree tree(std::vector{4, 3, 3, 4, kNoNode});
  const std::vector<double> ages{0, 0, 0, 2, 5};
  const std::vector<double> elapsed{2.5, 4, 4, 1.5};
  const std::vector<std::vector<double>> shared{
      {2.5, 0, 0, 0}, {0, 4, 3, 1.5}, {0, 3, 4, 1.5}, {0, 1.5, 1.5, 1.5}};
  constexpr double kVariance = 0.1;
  Rng rng = make_rng(1);
  std::vector<Average> means(4);
  std::vector<std::vector<Average>> covariances(4, means);
  for (int i = 0; i < 50'000; ++i) {
    const std::vector<double> rates = simulate_autocorrelated_rates(tree, ages, 3, kVariance, rng);
    const auto centred = [&](int v) { return std::log(rates[v] / 3) + kVariance * elapsed[v] / 2; };
    for (int v = 0; v < 4; ++v) {
      means[v].add(rates[v]);
      for (int w = 0; w < 4; ++w) covariances[v][w].add(centred(v) * centred(w));
    }
  }
  for (int v = 0; v < 4; ++v) {
    EXPECT_TRUE(averages(means[v], 3));
    for (int w = 0; w < 4; ++w) EXPECT_TRUE(averages(covariances[v][w], kVariance * shared[v][w]));
  }
}

TEST(Simulation, MakesLargeTreesWithAgesInOrder) {
  Rng rng = make_rng(1);
  const DatedTree dated = simulate_tree_from_root(BirthDeath(2, 1, 0.5), 100'000, 60, rng);
  EXPECT_EQ(dated.tree.tip_count(), 100'000);
  EXPECT_EQ(dated.ages.back(), 60);
  EXPECT_TRUE(is_ordered(dated));
  EXPECT_TRUE(is_ordered(simulate_tree_from_origin(BirthDeath(1, 3), 2, 5, rng)));
  const Survivors survivors = simulate_process({{0, 1, 0, 0.5}}, 10, rng);
  EXPECT_TRUE(survivors.dated && is_ordered(*survivors.dated));
}

TEST(Simulation, GivesLengthsAsRateTimesDuration) {
  const Tree tree(std::vector{4, 3, 3, 4, kNoNode});
  EXPECT_EQ(lengths_from_rates(tree, std::vector<double>{0, 0, 0, 2, 5}, strict_rates(tree, 0.5)),
            (std::vector<double>{2.5, 1, 1, 1.5, 0}));
}

TEST(Simulation, RefusesValuesOutOfRange) {
  Rng rng = make_rng(1);
  const Tree tree(std::vector{2, 2, kNoNode});
  EXPECT_THROW(simulate_process({{0, 1, 0}}, 100, rng, 1000), InputError);
  EXPECT_THROW(simulate_process({{0, -1, 0}}, 1, rng), InputError);
  EXPECT_THROW(simulate_process({}, 1, rng), InputError);
  EXPECT_THROW(simulate_process({{0, 1, 0}}, kInfinity, rng), InputError);
  EXPECT_THROW(simulate_tree_from_origin(UniformAges(), 1, 1, rng), InputError);
  EXPECT_THROW(simulate_tree_from_root(UniformAges(), 3, 0, rng), InputError);
  EXPECT_THROW(strict_rates(tree, 0), InputError);
  EXPECT_THROW(simulate_lognormal_rates(tree, 1, -1, rng), InputError);
}

}  // namespace
}  // namespace stemcrown::test
