#include <gmock/gmock.h>

#include "moves/move_cases.hpp"
#include "moves/trained_crossing.hpp"
#include "stemcrown/moves/tree_columns.hpp"

namespace stemcrown::test {
namespace {

// The share of the chains that a move must change, for its check to mean anything.
double least_moved(const std::string& move, const MoveCase& tested) {
  // Only a chain whose data allow both of the made-up peaks can cross between them.
  if (move == "peak_crossing") return 0.02;
  // The data leave few places for the root. topology_test.cpp gives its check its power.
  if (move == "root_slide") return 0.02;
  // The lengths that it learned were those of other data. The same tests give its check its power.
  if (move == "clade_jump") return 0.01;
  // It is meant for a prior that is drawn exactly. The other models give its check its power.
  const bool is_far_from_exact = tested.name.starts_with("mixed") || tested.scenario.dispersion > 0;
  return move == "tree_rates_redraw" && is_far_from_exact ? 0 : 0.1;
}

using StatisticalMoves = testing::TestWithParam<MoveCase>;

TEST_P(StatisticalMoves, EachAloneLeavesTheDistributionUnchanged) {
  const SimulatedModel simulated(GetParam().scenario);
  std::vector<KnownMean> known = simulated.known_priors();
  known.insert(known.end(), GetParam().known.begin(), GetParam().known.end());
  const std::vector<std::string> names = registered_names("move");
  std::vector<MoveMaker> makers(names.size());
  std::ranges::transform(names, makers.begin(), registered_move);
  makers[std::ranges::find(names, "peak_crossing") - names.begin()] = trained_crossing(simulated);

  MoveCheckOptions options = invariance_options();
  options.chains *= GetParam().effort;
  // clade_jump goes only to topologies that it has seen several times.
  if (GetParam().scenario.has_free_topology) options.tuning_chains = 400;
  const ExactStart start = [&](Model& model) {
    simulated.exact_start()(model);
    if (GetParam().scenario.has_free_topology)
      std::ranges::move(tree_columns(model), std::back_inserter(model.columns));
  };
  const std::vector<MoveReport> reports = check_moves(start, makers, known, options);
  for (std::size_t m = 0; m < names.size(); ++m) {
    if (!reports[m].applies) continue;
    EXPECT_THAT(reports[m].faults, testing::IsEmpty()) << names[m];
    EXPECT_GT(reports[m].moved, least_moved(names[m], GetParam())) << names[m];
    RecordProperty(names[m], std::to_string(reports[m].worst));
  }
}

INSTANTIATE_TEST_SUITE_P(All, StatisticalMoves, testing::ValuesIn(move_cases()),
                         testing::PrintToStringParamName());

TEST(MoveCases, GiveEveryRegisteredMoveSomethingToDo) {
  const std::vector<std::string> names = registered_names("move");
  ASSERT_FALSE(names.empty());
  std::vector<std::string> untested = names;
  for (const MoveCase& tested : move_cases()) {
    if (!tested.scenario.measured_ages) continue;
    const SimulatedModel simulated(tested.scenario);
    Model model(make_rng(1));
    simulated.exact_start()(model);
    std::erase_if(untested, [&](const std::string& name) {
      const std::unique_ptr<Move> move = registered_move(name)(model);
      EXPECT_TRUE(!move || move->name() == name) << name;
      return move != nullptr;
    });
  }
  // These have tests of their own.
  for (const char* name : {"fossil_regraft", "character_rates"}) std::erase(untested, name);
  EXPECT_THAT(untested, testing::IsEmpty());
}

// Scales every age. Its Jacobian is right if it counts each internal node.
class ScaleAllAges final : public Move {
 public:
  ScaleAllAges(const Model& model, int miscount, bool skips_likelihoods)
      : Move("scale_all_ages", 1000), prior_(*model.find<TreePrior>()), miscount_(miscount) {
    for (const auto& factor : model.factors) {
      if (skips_likelihoods && factor->role() == Factor::Role::kLikelihood) covers(*factor);
    }
    tuners().resize(1);
  }

  void run(Step& step) override {
    const Tree& tree = prior_.tree();
    const double jump = step.jump(tuners()[0]);
    for (int v = tree.tip_count(); v <= tree.root(); ++v) {
      step.state().set(prior_.ages(), v, step.state().get(prior_.ages(), v) * std::exp(jump));
    }
    step.learn(tuners()[0], step.decide((tree.tip_count() - 1 + miscount_) * jump));
  }

 private:
  const TreePrior& prior_;
  int miscount_;
};

MoveReport check_scaling(const std::string& name, int miscount, bool skips_likelihoods = false) {
  const SimulatedModel simulated(move_case(name).scenario);
  const MoveMaker make = [=](Model& model) {
    return std::make_unique<ScaleAllAges>(model, miscount, skips_likelihoods);
  };
  return check_moves(simulated.exact_start(), {make}, move_case(name).known,
                     invariance_options())[0];
}

TEST(StatisticalMoveCheck, CatchesAJacobianThatIsOffByOneNode) {
  EXPECT_THAT(check_scaling("three_tips", 0).faults, testing::IsEmpty());
  EXPECT_THAT(check_scaling("three_tips", -1).faults, testing::Not(testing::IsEmpty()));
  EXPECT_THAT(check_scaling("three_tips", 1).faults, testing::Not(testing::IsEmpty()));
}

// Such a move keeps every marginal of the prior. Only the likelihood gives it away.
TEST(StatisticalMoveCheck, CatchesAMoveThatIgnoresAFactor) {
  EXPECT_THAT(check_scaling("three_tips_measured", 0, true).faults,
              testing::Contains(testing::HasSubstr("log-likelihood")));
}

TEST(StatisticalMoveCheck, CatchesWrongRatiosUnderEitherApproximation) {
  for (const char* name : {"strict_plain_quadratic", "strict_checked_approximation"}) {
    SCOPED_TRACE(name);
    EXPECT_THAT(check_scaling(name, 0).faults, testing::IsEmpty());
    // The lengths pin the scale, so that it takes the whole Jacobian to shift it visibly.
    EXPECT_THAT(check_scaling(name, -5).faults, testing::Not(testing::IsEmpty()));
    EXPECT_THAT(check_scaling(name, 0, true).faults,
                testing::Contains(testing::HasSubstr("log-likelihood")));
  }
}

TEST(StatisticalMoveCheck, CatchesDrawsFromAnotherDistribution) {
  const SimulatedModel simulated(move_case("origin_rates").scenario);
  const auto reports = check_moves(simulated.exact_start(), {registered_move("node_age")},
                                   move_case("origin_joint").known, invariance_options());
  EXPECT_THAT(reports[0].faults, testing::Contains(testing::HasSubstr("known distribution")));
}

}  // namespace
}  // namespace stemcrown::test
