#include "stemcrown/likelihoods/sequence/sequence_likelihood.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <rapidcheck.h>

#include <cmath>
#include <functional>

#include "likelihoods/sequence_cases.hpp"
#include "sequence/sweep_plan.hpp"
#include "stemcrown/core/error.hpp"
#include "stemcrown/core/root_branch.hpp"
#include "support/random_tree.hpp"
#include "support/slope_check.hpp"

namespace stemcrown::test {
namespace {

// `size` is that of the log-likelihoods from which the numbers come.
void expect_same_log(double actual, double expected, double size) {
  if (std::isinf(expected)) {
    EXPECT_EQ(actual, expected);
  } else {
    EXPECT_NEAR(actual, expected, 1e-11 + 1e-12 * std::abs(size));
  }
}

double expect_matches_twin(SequenceLikelihood& likelihood, const std::vector<double>& lengths) {
  const double expected = likelihood.recompute(lengths);
  expect_same_log(likelihood.evaluate(lengths), expected, expected);
  return expected;
}

// Makes random trials at a share of the nodes, and checks each against the twin. It may
// leave out a share of the subtrees.
void check_sweep(SequenceLikelihood& likelihood, const Tree& tree, std::vector<double>& lengths,
                 Rng& rng, const std::function<double()>& draw_length, double share = 1,
                 double left_out = 0) {
  double held = expect_matches_twin(likelihood, lengths);
  std::vector<bool> is_left_out(tree.node_count());
  const int visited = left_out > 0 ? draw_index(rng, tree.root()) : 0;
  for (const int v : tree.preorder()) {
    if (v == tree.root()) continue;
    is_left_out[v] = is_left_out[tree.parent(v)] ||
                     (left_out > 0 && !tree.contains(v, visited) && draw_uniform(rng) < left_out);
    if (is_left_out[v]) continue;
    likelihood.focus(v);
    for (int trials = draw_uniform(rng) < share ? draw_index(rng, 4) : 0; trials > 0; --trials) {
      std::vector<double> tried = lengths;
      set_joined_length(tree, tried, v, draw_length());
      double change = 0;
      if (tree.is_tip(v) || draw_index(rng, 2) == 0) {
        change = likelihood.try_branch(tried[v]);
      } else {
        for (const int child : tree.children(v)) tried[child] = draw_length();
        change = likelihood.try_node(tried[v], tried[tree.left(v)], tried[tree.right(v)]);
      }
      const double expected = likelihood.recompute(tried);
      expect_same_log(change, expected - held, expected + held);
      if (std::isinf(expected) || draw_index(rng, 2) == 0) continue;
      likelihood.accept_trial();
      lengths = tried;
      held = expected;
    }
  }
  likelihood.finish_sweep();
  expect_matches_twin(likelihood, lengths);
}

void check_random_case(std::uint64_t seed, int states, int most_tips) {
  Rng rng = make_rng(seed);
  const Tree tree = random_tree(2 + draw_index(rng, most_tips - 1), rng, draw_uniform(rng));
  const auto draw_parameters = [&] {
    SubstitutionParameters drawn =
        random_parameters(rng, states, std::array{1, 1, 2, 4, 4, 5, 9}[draw_index(rng, 7)]);
    if (draw_index(rng, 2) == 0) drawn.invariant = draw_uniform(rng);
    return draw_index(rng, 3) == 0 ? with_free_rates(drawn, rng) : drawn;
  };
  std::vector<double> lengths = random_lengths(tree, rng, 1e-3, 2);
  Alignment alignment =
      simulate_sequences(tree, lengths, draw_parameters(), 1 + draw_index(rng, 30), rng);
  if (draw_index(rng, 3) > 0) roughen(alignment, rng);
  SequenceLikelihood likelihood(patterns_of(tree, alignment), draw_parameters());
  const auto draw_length = [&] {
    if (draw_index(rng, 2) == 0) return draw_log_uniform(rng, 1e-4, 10);
    return std::array{0.0, 0.0, 1e-12, 1e-12, 1e-30, 1e3}[draw_index(rng, 6)];
  };
  check_sweep(likelihood, tree, lengths, rng, draw_length);
  likelihood.set_parameters(draw_parameters());
  check_sweep(likelihood, tree, lengths, rng, draw_length);
  check_sweep(likelihood, tree, lengths, rng, draw_length, 1, 0.4);
}

std::vector<std::int64_t> kernel_targets() {
  std::vector<std::int64_t> targets = hwy::SupportedAndGeneratedTargets();
  std::erase(targets, HWY_SSSE3);
  return targets;
}

class EveryTarget : public testing::TestWithParam<std::int64_t> {
  // Only the rough slopes have AVX-512.
  void SetUp() override {
    hwy::SetSupportedTargetsForTest(GetParam() | (GetParam() == HWY_AVX3 ? HWY_AVX2 : 0));
  }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

INSTANTIATE_TEST_SUITE_P(SequenceLikelihood, EveryTarget, testing::ValuesIn(kernel_targets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

TEST_P(EveryTarget, EveryTrialOfARandomSweepMatchesTheTwin) {
  EXPECT_TRUE(rc::check([](std::uint64_t seed) {
    check_random_case(seed, 4, seed % 2 == 0 ? 3 : 14);
    RC_ASSERT_FALSE(HasFailure());
  }));
}

TEST_P(EveryTarget, SoDoesEveryTrialWithTwentyStates) {
  for (int seed = 0; seed < 5; ++seed) check_random_case(seed, 20, 5);
}

// The twin is for a fixed tree, which numbers the same topology in its own way.
double on_a_fixed_copy(const Tree& tree, const Alignment& alignment,
                       const SubstitutionParameters& parameters, std::span<const double> lengths) {
  std::vector<int> numbers;
  const Tree copy(tree.parents(), &numbers);
  std::vector<int> rows(tree.tip_count());
  std::vector<double> own(lengths.size());
  for (int tip = 0; tip < tree.tip_count(); ++tip) rows[numbers[tip]] = tip;
  for (int v = 0; v <= tree.root(); ++v) own[numbers[v]] = lengths[v];
  return SequenceLikelihood(std::make_shared<SitePatterns>(copy, alignment, rows), parameters)
      .recompute(own);
}

// Regrafts are kept or undone, as in a chain, with sweeps among them.
void check_relinked_case(std::uint64_t seed) {
  Rng rng = make_rng(seed);
  const Tree first = random_tree(3 + draw_index(rng, seed % 4 == 0 ? 60 : 10), rng);
  const int states = seed % 10 == 1 ? 20 : 4;
  SubstitutionParameters parameters = random_parameters(rng, states, 1 + 3 * draw_index(rng, 2));
  if (seed % 3 == 0) parameters.invariant = 0.3;
  std::vector<double> lengths = random_lengths(first, rng, 1e-3, 1);
  Alignment alignment =
      simulate_sequences(first, lengths, parameters, 1 + draw_index(rng, 60), rng);
  if (seed % 2 == 0) roughen(alignment, rng);
  Tree tree = first;
  SequenceLikelihood likelihood(patterns_of(first, alignment), parameters, &tree);
  const auto draw_length = [&] { return draw_log_uniform(rng, 1e-4, 2); };
  const auto check = [&] {
    const double wanted = on_a_fixed_copy(tree, alignment, parameters, lengths);
    expect_same_log(expect_matches_twin(likelihood, lengths), wanted, wanted);
  };
  for (int step = 0; step < 30; ++step) {
    const int v = draw_index(rng, tree.root());
    const int target = draw_index(rng, tree.node_count());
    if (tree.contains(v, target) || target == tree.parent(v)) continue;
    const auto before = std::pair(tree.parents(), lengths);
    std::vector<int> parents;
    regraft(tree, v, target, parents);
    tree.relink(parents);
    if (draw_index(rng, 2) == 0) lengths[v] = draw_length();
    lengths[tree.right(tree.root())] = lengths[tree.left(tree.root())];
    // The root can move without a call.
    if (draw_index(rng, 5) > 0) check();
    if (draw_index(rng, 2) == 0) {
      tree.relink(before.first);
      lengths = before.second;
      if (draw_index(rng, 2) == 0) check();
    }
    if (draw_index(rng, 4) == 0) check_sweep(likelihood, tree, lengths, rng, draw_length, 0.3);
    if (draw_index(rng, 8) > 0) continue;
    parameters = random_parameters(rng, states, parameters.gamma_categories);
    if (seed % 3 == 0) parameters.invariant = 0.2;
    likelihood.set_parameters(parameters);
  }
  check();
}

TEST(SequenceLikelihood, FollowsATreeThatIsRelinked) {
  for (int seed = 0; seed < 30 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    check_relinked_case(seed);
  }
}

TEST_P(EveryTarget, SweepsAcrossNodesWithAndWithoutExponents) {
  Rng rng = make_rng(1);
  for (const int categories : {1, 4, 5}) {
    const Tree tree = random_tree(80, rng, categories == 4 ? 0.9 : 0);
    std::vector<double> lengths = random_lengths(tree, rng, 0.1, 1);
    Alignment alignment = simulate_sequences(tree, lengths, hky(4, 4, 1), 6, rng);
    roughen(alignment, rng);
    SequenceLikelihood likelihood(patterns_of(tree, alignment), hky(4, categories, 0.1));
    for (const double shortest : {1e-25, 0.1}) {
      check_sweep(
          likelihood, tree, lengths, rng,
          [&] { return draw_log_uniform(rng, shortest, 10 * shortest); }, 0.4);
    }
  }
}

// Constant sites are here likelier as invariant ones, by a little or by far more than a double
// holds.
TEST_P(EveryTarget, InvariantSitesFollowTheExponents) {
  Rng rng = make_rng(1);
  for (const auto& [tips, categories, share] :
       {std::tuple(250, 1, 1e-120), {250, 4, 1e-25}, {120, 5, 0.3}, {900, 1, 0.3}}) {
    const Tree tree = random_tree(tips, rng, categories == 4 ? 0.9 : 0);
    std::vector<double> lengths = random_lengths(tree, rng, 0.5, 2);
    Alignment alignment = simulate_sequences(tree, lengths, hky(4, 4, 1), 10, rng);
    roughen(alignment, rng);
    add_constant_sites(alignment);
    SequenceLikelihood likelihood(patterns_of(tree, alignment),
                                  with_invariant(hky(4, categories, 2), share));
    expect_right_slopes(likelihood, tree, lengths, tips / 4);
    for (const double shortest : {0.3, 1e-25}) {
      check_sweep(
          likelihood, tree, lengths, rng,
          [&] { return draw_log_uniform(rng, shortest, 10 * shortest); }, 15.0 / tips);
    }
  }
}

TEST_P(EveryTarget, SlopesAllowForInvariantSitesAndFreeRates) {
  Rng rng = make_rng(1);
  for (const auto [tips, states] : {std::array{2, 4}, {12, 4}, {5, 20}}) {
    for (const int categories : {1, 3, 6}) {
      const Tree tree = random_tree(tips, rng);
      const std::vector<double> lengths = random_lengths(tree, rng, 0.01, 0.5);
      const SubstitutionParameters parameters =
          with_invariant(with_free_rates(random_parameters(rng, states, categories), rng), 0.4);
      Alignment alignment = simulate_sequences(tree, lengths, parameters, 30, rng);
      roughen(alignment, rng);
      SequenceLikelihood likelihood(patterns_of(tree, alignment), parameters);
      expect_right_slopes(likelihood, tree, lengths, 1);
    }
  }
}

// The larger trees need exponents.
TEST_P(EveryTarget, SlopesMatchDifferencesOfTheTwin) {
  Rng rng = make_rng(1);
  for (const auto [tips, states] :
       {std::array{2, 4}, {3, 4}, {12, 4}, {400, 4}, {5, 20}, {90, 20}}) {
    for (const int categories : {1, 4, 5}) {
      const Tree tree = random_tree(tips, rng, categories == 4 ? 0.9 : 0);
      const std::vector<double> lengths = random_lengths(tree, rng, 0.01, 2);
      const SubstitutionParameters parameters = random_parameters(rng, states, categories);
      Alignment alignment = simulate_sequences(tree, lengths, parameters, 12, rng);
      roughen(alignment, rng);
      SequenceLikelihood likelihood(patterns_of(tree, alignment), parameters);
      expect_right_slopes(likelihood, tree, lengths, 1 + tips / 5);
    }
  }
}

TEST(SequenceLikelihood, SmallCladesUseTheOutsideOfAnAncestor) {
  Rng rng = make_rng(1);
  for (const int categories : {1, 4, 5}) {
    const Tree tree = random_tree(16, rng);
    std::vector<double> lengths = random_lengths(tree, rng, 0.05, 0.2);
    Alignment alignment = simulate_sequences(tree, lengths, hky(4, 1, 1), 1500, rng);
    for (int tip = 0; tip < 8; ++tip) std::fill_n(alignment.rows[tip].begin(), 20 * tip, '-');
    const auto patterns = patterns_of(tree, alignment);
    const std::vector<int> holder =
        plan_sweep(patterns->tree(), patterns->repeats(), {4, categories}, 2, 1.5).holder;
    int far = 0;
    for (int v = 0; v < tree.root(); ++v) far += holder[v] != v && holder[v] != tree.parent(v);
    ASSERT_GT(far, 0);
    SequenceLikelihood likelihood(
        patterns, with_invariant(hky(4, categories, 0.5), categories == 4 ? 0 : 0.3));
    check_sweep(likelihood, tree, lengths, rng, [&] { return draw_uniform(rng); });
    check_sweep(likelihood, tree, lengths, rng,
                [&] { return draw_log_uniform(rng, 1e-40, 1e-20); });
  }
}

TEST(SequenceLikelihood, TwoTipsMatchTheClosedForm) {
  const Tree tree(std::vector{2, 2, kNoNode});
  SequenceLikelihood likelihood(patterns_of(tree, dna({"AAAC", "AA-T"})),
                                {std::vector(6, 1.0), {1, 1, 1, 1}});
  const double other = -std::expm1(-4 * 0.3 / 3) / 4;
  const double expected = 2 * std::log(1 - 3 * other) + std::log(other) + 4 * std::log(0.25);
  EXPECT_NEAR(likelihood.evaluate(std::vector<double>{0.3, 0.3, NAN}), expected, 1e-14);
  EXPECT_EQ(likelihood.evaluate(std::vector<double>{0, 0, 0}), -INFINITY);
  EXPECT_NEAR(likelihood.evaluate(std::vector{1e300, 1e300, 0.0}), 7 * std::log(0.25), 1e-14);
}

TEST(SequenceLikelihood, AnInvariantSiteMayBeInAnyStateThatAllTipsAllow) {
  const Tree tree(std::vector{2, 2, kNoNode});
  SequenceLikelihood likelihood(patterns_of(tree, dna({"ARC", "A-T"})),
                                with_invariant({std::vector(6, 1.0), {1, 1, 1, 1}}, 0.4));
  const double other = -std::expm1(-4 * 0.3 / 0.6 / 3) / 4;
  const double expected =
      std::log((0.4 + 0.6 * (1 - 3 * other)) / 4) + std::log(0.5) + std::log(0.6 * other / 4);
  EXPECT_NEAR(likelihood.evaluate(std::vector<double>{0.3, 0.3, NAN}), expected, 1e-14);
}

TEST(SequenceLikelihood, NoDataHaveLikelihoodOne) {
  Rng rng = make_rng(1);
  const Tree tree = random_tree(4, rng);
  SequenceLikelihood likelihood(patterns_of(tree, dna({"-", "-", "N", "-"})), hky(2, 4, 1));
  std::vector<double> lengths = random_lengths(tree, rng, 0.1, 1);
  EXPECT_EQ(likelihood.evaluate(lengths), 0);
  check_sweep(likelihood, tree, lengths, rng, [&] { return draw_uniform(rng); });
}

TEST(SequenceLikelihood, ExtremeParametersMatchTheTwin) {
  Rng rng = make_rng(2);
  const Tree tree = random_tree(12, rng);
  std::vector<double> lengths = random_lengths(tree, rng, 0.01, 1);
  for (const SubstitutionParameters& parameters : {hky(2, 4, 1e-3),
                                                   hky(1e6, 5, 1e6),
                                                   {{1, 0, 0, 1, 0, 1}, {1, 2, 3, 4}, 4, 0.5},
                                                   {{1, 2, 3, 4, 5, 6}, {1, 0, 1e-9, 1}, 4, 0.5}}) {
    const Alignment alignment = simulate_sequences(tree, lengths, parameters, 30, rng);
    SequenceLikelihood likelihood(patterns_of(tree, alignment), parameters);
    check_sweep(likelihood, tree, lengths, rng, [&] { return draw_log_uniform(rng, 1e-12, 10); });
  }
}

TEST(SequenceLikelihood, AStateOfZeroFrequencyIsImpossible) {
  const Tree tree(std::vector{2, 2, kNoNode});
  SequenceLikelihood likelihood(patterns_of(tree, dna({"A", "C"})),
                                {std::vector(6, 1.0), {1, 0, 1, 1}});
  EXPECT_EQ(likelihood.evaluate(std::vector{0.1, 0.1, 0.0}), -INFINITY);
}

TEST(SequenceLikelihood, ThousandsOfTipsNeverUnderflow) {
  Rng rng = make_rng(3);
  const Tree tree = random_tree(3000, rng);
  std::vector<double> lengths(tree.node_count(), 1);
  const Alignment alignment = simulate_sequences(tree, lengths, hky(4, 4, 0.5), 6, rng);
  SequenceLikelihood likelihood(patterns_of(tree, alignment), hky(4, 4, 0.5));
  check_sweep(
      likelihood, tree, lengths, rng, [&] { return draw_uniform(rng); }, 0.001);
  for (const double length : {1e-12, 1e9}) {
    lengths.assign(lengths.size(), length);
    EXPECT_TRUE(std::isfinite(expect_matches_twin(likelihood, lengths)));
  }
}

// The slow category is hopeless in the small, varied clade, but wins on the whole ladder.
TEST(SequenceLikelihood, ACategoryMayRecoverFromFarBelowTheOthers) {
  Rng rng = make_rng(4);
  const Tree tree = random_tree(100'000, rng, 1);
  const int cherry = tree.tip_count();
  std::vector<std::string> rows(tree.tip_count(), "A");
  for (int v = cherry; v < cherry + 300; ++v) {
    for (const int child : tree.children(v)) {
      if (tree.is_tip(child)) rows[child][0] = "ACGT"[v % 4];
    }
  }
  SequenceLikelihood likelihood(patterns_of(tree, dna(rows)), hky(4, 2, 0.1));
  std::vector<double> lengths(tree.node_count(), 0.1);
  const double before = expect_matches_twin(likelihood, lengths);
  double gain = 0;
  for (const int v : tree.preorder()) {
    if (v == tree.root()) continue;
    likelihood.focus(v);
    if (tree.parent(v) == tree.root()) continue;
    gain += likelihood.try_branch(lengths[v] = 0.1 * draw_uniform(rng));
    likelihood.accept_trial();
  }
  likelihood.finish_sweep();
  EXPECT_NEAR(before + gain, likelihood.evaluate(lengths), 1e-8);
}

// No subtree that hangs from the ladder ever needs exponents, but the whole soon does.
TEST(SequenceLikelihood, ASiteMayFallOutOfRangeWithinOneSweep) {
  Rng rng = make_rng(5);
  const Tree tree = random_tree(60, rng, 1);
  std::vector<double> lengths(tree.node_count(), 1);
  const Alignment alignment = simulate_sequences(tree, lengths, hky(1, 1, 1), 5, rng);
  SequenceLikelihood likelihood(patterns_of(tree, alignment), hky(1, 4, 5));
  double total = likelihood.evaluate(lengths);
  for (const int v : tree.preorder()) {
    if (v == tree.root()) continue;
    likelihood.focus(v);
    total += likelihood.try_branch(lengths[v] = 1e-20);
    likelihood.accept_trial();
  }
  likelihood.finish_sweep();
  const double expected = expect_matches_twin(likelihood, lengths);
  expect_same_log(total, expected, expected);
}

TEST(SequenceLikelihood, AValueDoesNotDependOnTheCallsBefore) {
  Rng rng = make_rng(6);
  const Tree tree = random_tree(9, rng);
  std::vector<double> lengths = random_lengths(tree, rng, 0.01, 1);
  const auto patterns = patterns_of(tree, simulate_sequences(tree, lengths, hky(4, 4, 1), 40, rng));
  SubstitutionParameters parameters = hky(4, 4, 1);
  SequenceLikelihood likelihood(patterns, parameters);
  const auto expect_fresh_value = [&](const auto& at, const std::vector<double>& these) {
    likelihood.set_parameters(at);
    EXPECT_EQ(likelihood.evaluate(these), SequenceLikelihood(patterns, at).evaluate(these));
  };
  for (int step = 0; step < 200; ++step) {
    SubstitutionParameters proposed = parameters;
    std::vector<double> stretched = lengths;
    const int kind = draw_index(rng, 4);
    if (kind == 0) proposed.gamma_shape = draw_log_uniform(rng, 0.1, 10);
    if (kind == 1) proposed.exchangeabilities[1] = draw_log_uniform(rng, 0.1, 10);
    if (kind == 2) stretched[tree.left(tree.tip_count())] = draw_uniform(rng);
    if (kind == 3) stretched = random_lengths(tree, rng, 0.01, 1);
    expect_fresh_value(proposed, stretched);
    if (draw_index(rng, 2) == 0) std::tie(parameters, lengths) = std::tie(proposed, stretched);
    expect_fresh_value(parameters, lengths);
    if (step % 10 == 0)
      check_sweep(likelihood, tree, lengths, rng, [&] { return draw_uniform(rng); });
  }
}

TEST(SequenceLikelihood, LeavesTheCallersSubnormalNumbersAlone) {
  const Tree tree(std::vector{2, 2, kNoNode});
  SequenceLikelihood(patterns_of(tree, dna({"A", "C"})), hky(2, 4, 1))
      .evaluate(std::vector(3, 0.1));
  const volatile double least_normal = 0x1p-1022;
  EXPECT_GT(least_normal / 4, 0);
}

TEST(SequenceLikelihood, RefusesAModelForAnotherAlphabet) {
  Rng rng = make_rng(7);
  const Tree tree = random_tree(2, rng);
  EXPECT_THROW(
      SequenceLikelihood(patterns_of(tree, dna({"A", "C"})), random_parameters(rng, 20, 1)),
      InputError);
}

}  // namespace
}  // namespace stemcrown::test
