#include "stemcrown/traits/shift_search.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <bit>
#include <set>

#include "stemcrown/traits/fit.hpp"
#include "stemcrown/traits/states.hpp"
#include "stemcrown/traits/tails.hpp"
#include "traits/random_case.hpp"
#include "traits/shift_scores.hpp"

namespace stemcrown::traits {
namespace {

// The tips' groups, numbered in order of appearance.
std::vector<int> grouping_of(const MeasuredTree& tree, const std::vector<int>& shifts) {
  std::vector<int> seen;
  std::vector<int> groups;
  for (int tip = 0; tip < tree.tip_count; ++tip) {
    int v = tip;
    while (v != kNoNode && std::ranges::count(shifts, v) == 0) v = tree.parents[v];
    if (std::ranges::count(seen, v) == 0) seen.push_back(v);
    groups.push_back(static_cast<int>(std::ranges::find(seen, v) - seen.begin()));
  }
  return groups;
}

RC_GTEST_PROP(Placements, AreCountedAndListedAsByBruteForce, (std::uint64_t seed)) {
  Rng rng = make_rng(seed);
  const RandomTree shape(3 + draw_index(rng, 4), 0.4, rng);
  Data data = shape.rows();
  if (seed % 2 == 0)
    data.tips.erase(data.tips.begin() + draw_index(rng, static_cast<int>(data.tips.size())));
  const MeasuredTree tree(shape.phylogeny, data.tips);
  std::map<std::vector<int>, std::set<std::vector<int>>> classes;
  for (unsigned bits = 0; bits < 1U << (tree.size() - 1); ++bits) {
    std::vector<int> shifts;
    for (unsigned rest = bits; rest != 0; rest &= rest - 1)
      shifts.push_back(std::countr_zero(rest));
    const std::vector<int> groups = grouping_of(tree, shifts);
    if (std::ranges::max(groups) == std::ssize(shifts)) classes[groups].insert(shifts);
  }
  std::vector<double> counts(tree.tip_count);
  for (const auto& [groups, members] : classes) {
    ++counts[members.begin()->size()];
    const Placements found = equivalent_placements(tree, *members.rbegin(), 1000);
    RC_ASSERT(found.count == static_cast<double>(members.size()));
    RC_ASSERT(std::set(found.listed.begin(), found.listed.end()) == members);
  }
  RC_ASSERT(count_groupings(tree, tree.tip_count - 1) == counts);
}

TEST(WilksThreshold, IsThatOfStudentAndHotelling) {
  // The 5% points of t with 10 degrees of freedom, and of F with 3 and 8.
  EXPECT_NEAR(wilks_threshold(0.05, 1, 10), std::log1p(2.228139 * 2.228139 / 10), 1e-6);
  EXPECT_NEAR(wilks_threshold(0.05, 3, 10), std::log1p(4.066181 * 3 / 8), 1e-6);
}

Family stationary_family(const Tree& tree, const std::vector<int>& shifts, int size, double pull) {
  return {.kind = Model::Kind::kOu,
          .root = Family::Root::kStationary,
          .painting =
              Painting(regimes_below(tree, shifts), std::vector<std::string>(shifts.size() + 1)),
          .targets_differ = true,
          .pull = Matrix(pull * Matrix::Identity(size, size))};
}

RC_GTEST_PROP(ShiftScores, AgreeWithTheEngineOnEveryNeighbour, (std::uint64_t seed)) {
  Rng rng = make_rng(seed);
  const RandomTree shape(12, 0.2, rng);
  const int size = 1 + draw_index(rng, 3);
  Data data = shape.rows();
  data.values = normal_matrix(12, size, rng);
  const MeasuredTree tree(shape.phylogeny, data.tips);
  std::vector<double> ages(tree.size());
  std::ranges::transform(tree.nodes, ages.begin(), [&](int v) { return shape.dated.ages[v]; });
  const double pull = std::exp(2 * draw_normal(rng)) / 3;
  ShiftScores scores(tree, ages, data.values, pull);
  const auto by_engine = [&](std::vector<int> shifts) {
    for (int& v : shifts) v = tree.nodes[v];
    return fit_family(shape.phylogeny, stationary_family(shape.dated.tree, shifts, size, pull),
                      data)
        .best.log_likelihood;
  };
  const ShiftScores::Neighbours near = scores.neighbours({1, 7}, 2);
  RC_ASSERT(std::abs(near.log_likelihood - by_engine({1, 7})) < 1e-6);
  for (const auto& other : {near.larger[0], near.larger[1], near.smaller, near.swapped}) {
    RC_ASSERT(std::abs(other.log_likelihood - by_engine(other.shifts)) < 1e-6);
  }
}

int clade_of_about(const Tree& tree, int tips) {
  int best = 0;
  for (int v = 0; v < tree.root(); ++v)
    best = std::abs(tree.tips_below(v) - tips) < std::abs(tree.tips_below(best) - tips) ? v : best;
  return best;
}

TEST(ShiftSearch, FindsAPlainShiftWhateverTheUnits) {
  Rng rng = make_rng(1);
  const RandomTree shape(80, 0, rng);
  const std::vector planted{clade_of_about(shape.dated.tree, 20)};
  const Painting painting(regimes_below(shape.dated.tree, planted), {"", ""});
  const Matrix one = Matrix::Identity(2, 2);
  Data data = shape.rows();
  data.values = simulate_data(
      shape.phylogeny, painting,
      {.kind = Model::Kind::kOu, .regimes = {{one, 4 * one, 0}, {one, 4 * one, 1}}, .blocks = 2},
      data, Vector{{0, 0, 6, -5}}, rng);
  const ShiftPath path = find_optimum_shifts(shape.phylogeny, data, 6);
  EXPECT_THAT(path.steps[path.selected()].equivalents.listed, testing::Contains(planted));
  data.values.col(1) *= 1000;
  const ShiftPath rescaled = find_optimum_shifts(shape.phylogeny, data, 6);
  for (std::size_t k = 0; k < path.steps.size(); ++k)
    EXPECT_NEAR(rescaled.steps[k].criterion, path.steps[k].criterion, 1e-2);

  data.values = simulate_data(shape.phylogeny, painting, {.regimes = {{one}, {100 * one}}}, data,
                              Vector::Zero(2), rng);
  const ShiftPath rates = find_rate_shifts(shape.phylogeny, data, 6);
  EXPECT_EQ(rates.steps[rates.selected()].shifts, planted);
}

// Three clades of 8 to 25 tips, which share none, evolve 50 times as fast as the rest.
struct FastClades {
  explicit FastClades(Rng rng) : shape(80, 0, rng), data(shape.rows()) {
    const Tree& tree = shape.dated.tree;
    for (int v = tree.root(); v >= 0 && planted.size() < 3; --v) {
      if (tree.tips_below(v) >= 8 && tree.tips_below(v) <= 25 &&
          regimes_below(tree, planted)[v] == 0)
        planted.push_back(v);
    }
    family.painting =
        Painting(regimes_below(tree, planted), std::vector<std::string>(planted.size() + 1));
    const Matrix one = Matrix::Identity(2, 2);
    Model model{.regimes = {{one}}};
    model.regimes.insert(model.regimes.end(), planted.size(), {50 * one});
    data.values =
        simulate_data(shape.phylogeny, family.painting, model, data, Vector::Zero(2), rng);
  }

  RandomTree shape;
  Data data;
  std::vector<int> planted;
  Family family{.rates_differ = true};
};

TEST(RateShiftSearch, LeavesEveryRegimeFiveTips) {
  for (int seed = 0; seed < 12; ++seed) {
    const FastClades fast(make_rng(seed));
    const Tree& tree = fast.shape.dated.tree;
    for (const auto& step : find_rate_shifts(fast.shape.phylogeny, fast.data, 8).steps) {
      const std::vector<int> regimes = regimes_below(tree, step.shifts);
      std::vector<int> tips(step.shifts.size() + 1);
      for (int tip = 0; tip < tree.tip_count(); ++tip) ++tips[regimes[tip]];
      EXPECT_THAT(tips, testing::Each(testing::Ge(5))) << "seed " << seed;
    }
  }
}

TEST(RateShiftSearch, SeldomEndsBelowThePlantedSet) {
  // The search is local, so it may miss now and then.
  int misses = 0;
  for (int seed = 0; seed < 40; ++seed) {
    const FastClades fast(make_rng(seed));
    const ShiftPath path = find_rate_shifts(fast.shape.phylogeny, fast.data, 3);
    const double truth =
        fit_family(fast.shape.phylogeny, fast.family, fast.data).best.log_likelihood;
    misses += path.steps.at(fast.planted.size()).log_likelihood < truth - 1e-3 ? 1 : 0;
  }
  EXPECT_LE(misses, 4);
}

}  // namespace
}  // namespace stemcrown::traits
