#include "stemcrown/core/joint_draw.hpp"

#include <gmock/gmock.h>

#include <map>

#include "stemcrown/core/numeric.hpp"

namespace stemcrown::test {
namespace {

// Any terms will do, since the draw is checked against the sum over all its outcomes.
struct PlainTerms final : AgeTerms {
  std::function<double(int, double)> node;
  std::function<double(int, double)> branch;

  void weigh_node(int v, AgePoints& points) const override {
    for (int i = 0; i < kAgePoints; ++i) points.log_weight[i] += node(v, points.age[i]);
  }
  void weigh_branch(int v, const AgePairs& pairs, double* log_weights) const override {
    for (int i = 0; i < pairs.count; ++i) log_weights[i] = branch(v, pairs.duration[i]);
  }
};

// ((a,b),(c,d)), whose internal nodes are 4, 5 and 6.
struct Quartet {
  Tree tree{std::vector{4, 4, 5, 5, 6, 6, kNoNode}};
  std::vector<double> ages{0, 0, 0, 0, 4, 4.9, 5};
  std::vector<AgeGrid> grids{{}, {}, {}, {}, {0.25, 1}, {0.125, 1.4}, {0.125, 1.7}};

  const PlainTerms* mirrored = nullptr;  // If set, each draw is then mirrored under these.

  std::vector<double> window(int v) const {
    std::vector<double> found;
    const auto tile = [&](double age) {
      return std::floor((std::log(age) - grids[v].centre) / (kAgePoints * grids[v].spacing) + 0.5);
    };
    for (int step = -kAgePoints; step <= kAgePoints; ++step) {
      const double age = ages[v] * std::exp(step * grids[v].spacing);
      if (tile(age) == tile(ages[v])) found.push_back(age);
    }
    return found;
  }

  // The greatest departure of the draws' counts from the exact ones, in standard errors.
  double departure(const PlainTerms& drawn, const PlainTerms& right, int top = 6) const {
    constexpr int kDraws = 40'000;
    const auto key = [](std::span<const double> at) {
      return std::array{std::lround(1e3 * std::log(at[4])), std::lround(1e3 * std::log(at[5])),
                        std::lround(1e3 * std::log(at[6]))};
    };
    const auto choices = [&](int v) {
      return tree.contains(top, v) ? window(v) : std::vector{ages[v]};
    };
    std::map<std::array<long, 3>, double> weights;
    double total = -kInfinity;
    for (const double left : choices(4)) {
      for (const double right_age : choices(5)) {
        for (const double root : choices(6)) {
          if (root <= std::max(left, right_age)) continue;
          const std::vector<double> at{0, 0, 0, 0, left, right_age, root};
          double sum = 0;
          for (int v = 4; v <= 6; ++v) sum += right.node(v, at[v]) + std::log(at[v]);
          for (int v = 0; v < 6; ++v) sum += right.branch(v, at[tree.parent(v)] - at[v]);
          total = log_add(total, weights[key(at)] = sum);
        }
      }
    }
    std::map<std::array<long, 3>, double> counts;
    JointDraw draw(tree);
    Rng rng = make_rng(1);
    std::vector<double> now = ages;
    for (int i = 0; i < kDraws; ++i) {
      draw.redraw(top, now, grids, drawn, rng);
      if (mirrored != nullptr) draw.mirror(now, grids, *mirrored, rng);
      if (!weights.contains(key(now)) || weights[key(now)] == -kInfinity) return kInfinity;
      ++counts[key(now)];
    }
    double worst = 0;
    for (const auto& [outcome, weight] : weights) {
      const double expected = kDraws * std::exp(weight - total);
      // The square root of a count has a standard error of a half.
      worst = std::max(
          worst, 2 * std::abs(std::sqrt(counts[outcome] + 0.375) - std::sqrt(expected + 0.375)));
    }
    return worst;
  }
};

PlainTerms smooth_terms(double power = 1) {
  PlainTerms terms;
  terms.node = [](int, double age) { return -0.3 * age; };
  terms.branch = [power](int v, double duration) {
    return (power + 0.2 * v) * std::log(duration) - duration;
  };
  return terms;
}

TEST(JointDraw, GivesEachOutcomeItsExactChance) {
  EXPECT_LT(Quartet().departure(smooth_terms(), smooth_terms()), 5);
  EXPECT_LT(Quartet().departure(smooth_terms(), smooth_terms(), 4), 5);
}

TEST(JointDraw, AWrongWeightIsCaught) {
  EXPECT_GT(Quartet().departure(smooth_terms(1.2), smooth_terms()), 5);
}

TEST(JointDraw, AMirrorKeepsEachOutcomesChance) {
  const PlainTerms right = smooth_terms();
  const PlainTerms wrong = smooth_terms(1.2);
  EXPECT_LT(Quartet{.mirrored = &right}.departure(right, right), 5);
  EXPECT_GT(Quartet{.mirrored = &wrong}.departure(right, right), 5);
}

// A Metropolis test may follow it only if each way is taken as often as the way back.
TEST(JointDraw, AMirrorIsReversibleAndGoesToTheOtherSide) {
  Quartet quartet;
  JointDraw draw(quartet.tree);
  Rng rng = make_rng(1);
  const PlainTerms terms = smooth_terms();
  const auto key = [&] { return std::lround(1e3 * std::log(quartet.ages[4])); };
  std::map<std::array<long, 2>, double> flows;
  double together = 0;
  double apart = 0;
  for (long earlier = key(), i = 0; i < 40'000; ++i) {
    draw.redraw(6, quartet.ages, quartet.grids, terms, rng);
    const long from = key();
    draw.mirror(quartet.ages, quartet.grids, terms, rng);
    ++flows[{from, key()}];
    together += square(static_cast<double>(key() - from));
    apart += square(static_cast<double>(std::exchange(earlier, from) - from));
  }
  for (const auto& [way, count] : std::map(flows)) {
    const double back = std::sqrt(flows[{way[1], way[0]}]);
    EXPECT_NEAR(std::sqrt(count), back, 3.5);
  }
  EXPECT_GT(together, 1.3 * apart);
}

TEST(JointDraw, KeepsHardBoundsInsideAWindow) {
  PlainTerms terms = smooth_terms();
  terms.node = [](int v, double age) {
    return v == 5 && (age < 3.5 || age > 5.2) ? -kInfinity : 0;
  };
  EXPECT_LT(Quartet().departure(terms, terms), 5);
}

// The children's weights favour ages that the root's rule out, by far more than a double can hold.
TEST(JointDraw, IsExactFarOutInATail) {
  PlainTerms terms = smooth_terms();
  terms.node = [](int v, double age) { return (v == 6 ? -30'000 : v == 5 ? 10'000 : 0) * age; };
  EXPECT_LT(Quartet().departure(terms, terms), 5);
}

TEST(JointDraw, MovesTheEndsOfAVeryShortBranchTogether) {
  Quartet quartet;
  quartet.ages[5] = quartet.ages[6] * (1 - 1e-7);
  PlainTerms terms = smooth_terms();
  terms.branch = [](int v, double duration) {
    return v == 5 ? -square(std::log(duration / 5e-7)) : 0;
  };
  EXPECT_LT(quartet.departure(terms, terms), 5);
}

}  // namespace
}  // namespace stemcrown::test
