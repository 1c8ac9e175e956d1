#include <gmock/gmock.h>

#include "mcmc/toy_model.hpp"
#include "stemcrown/core/error.hpp"
#include "stemcrown/mcmc/move_check.hpp"

namespace stemcrown::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<double> copied(std::span<const double> values) {
  return {values.begin(), values.end()};
}

TEST(State, RollsBackVariablesAndCachesToTheLastCommit) {
  State state;
  const Variable a = state.add_variable(2, 1);
  const Cache cache = state.add_cache(1);
  const Variable b = state.add_variable(1, 5);
  state.set(a, 1, 2);
  state.set(cache, 0, 7);
  state.commit();
  for (int i = 0; i < 1000; ++i) {
    state.set(a, i % 2, i);
    state.set(b, -i);
    state.set(cache, 0, i);
  }
  EXPECT_THAT(copied(state.all()), ElementsAre(998, 999, -999));
  state.rollback();
  EXPECT_THAT(copied(state.all()), ElementsAre(1, 2, 5));
  EXPECT_EQ(state.get(cache), 7);
  EXPECT_TRUE(state.changes().empty());
}

TEST(State, ListsWritesToVariablesInOrder) {
  State state;
  const Variable a = state.add_variable(1, 3);
  const Variable b = state.add_variable(2, 4);
  state.set(b, 1, 8);
  state.set(state.add_cache(1), 0, 1);
  state.set(a, 9);
  EXPECT_THAT(
      std::vector(state.changes().begin(), state.changes().end()),
      ElementsAre(testing::FieldsAre(b.id, 1, 2, 4.0), testing::FieldsAre(a.id, 0, 0, 3.0)));
}

TEST(State, ForgetsPendingWritesWhenRestored) {
  State state;
  state.set(state.add_variable(1, 3), 4);
  state.restore(std::vector{5.0});
  state.rollback();
  EXPECT_THAT(copied(state.all()), ElementsAre(5));
}

// Standard normal priors on x and y, both at 1. The prior of x is cut to positive values.
class StepTest : public testing::Test {
 protected:
  static constexpr double kCertain = 1e6;

  ToyMove::Body set_x(double value, double log_hastings, double covered_change = 0) const {
    return [=, this](Step& step, Tuner&) {
      step.state().set(x, value);
      step.decide(log_hastings, covered_change);
    };
  }

  Model model{make_rng(1)};
  Variable x = model.state.add_variable(1, 1);
  Variable y = model.state.add_variable(1, 1);
  ToyFactor& data = model.add_factor<ToyFactor>(
      "the data", x, [](double value) { return -value; }, Factor::Role::kLikelihood);
  ToyFactor& prior_x = model.add_factor<ToyFactor>("the prior of x", x, [](double value) {
    return value > 0 ? standard_normal(value) : -kInfinity;
  });
  ToyFactor& prior_y = model.add_factor<ToyFactor>("the prior of y", y, standard_normal);
};

TEST_F(StepTest, KeepsAnAcceptedProposalAndUndoesARejectedOne) {
  Step step(model, false);
  ToyMove accepted("accepted", set_x(2, kCertain));
  ToyMove rejected("rejected", set_x(3, -kCertain));
  EXPECT_THAT(step.run(accepted), testing::FieldsAre(1, 1));
  EXPECT_THAT(step.run(rejected), testing::FieldsAre(1, 0));
  EXPECT_EQ(model.state.get(x), 2);
  EXPECT_EQ(step.total(Factor::Role::kPrior), -2.5);
  EXPECT_EQ(step.total(Factor::Role::kLikelihood), -2);
  EXPECT_EQ(prior_y.evaluations, 1) << "only the readers of a changed variable are evaluated";
}

TEST_F(StepTest, DoesNotAskALikelihoodAboutAStateThatAPriorRulesOut) {
  Step step(model, false);
  ToyMove move("outside", set_x(-1, kCertain));
  EXPECT_EQ(step.run(move).acceptances, 0);
  EXPECT_EQ(data.evaluations, 1);
}

TEST_F(StepTest, RejectsARatioThatIsInfiniteOrNoNumber) {
  for (const double ratio : {kInfinity, std::nan("")}) {
    ToyMove move("absurd", set_x(2, ratio));
    EXPECT_EQ(Step(model, false).run(move).acceptances, 0);
    EXPECT_EQ(model.state.get(x), 1);
    EXPECT_THAT([&] { Step(model, true).run(move); },
                ThrowsMessage<VerificationError>(HasSubstr("absurd")));
    model.state.rollback();
  }
}

TEST_F(StepTest, RefusesAStartOfZeroDensity) {
  model.state.set(x, -1);
  EXPECT_THAT([&] { Step(model, false); }, ThrowsMessage<InputError>(HasSubstr("the prior of x")));
}

TEST_F(StepTest, NamesAMoveThatLeavesAProposalUndecided) {
  Step step(model, false);
  ToyMove move("forgetful", [&](Step& own, Tuner&) { own.state().set(x, 2); });
  EXPECT_THAT([&] { step.run(move); }, ThrowsMessage<std::logic_error>(HasSubstr("forgetful")));
}

TEST_F(StepTest, BringsACoveredFactorUpToDateWhenItIsNextNeeded) {
  Step step(model, false);
  ToyMove move("covering", set_x(2, kCertain, -1), &data);
  step.run(move);
  EXPECT_EQ(data.evaluations, 1);
  EXPECT_EQ(step.total(Factor::Role::kLikelihood), -2);
}

TEST_F(StepTest, UndoesAWholeBlockWhoseClaimWasTooHigh) {
  Step step(model, true);
  const auto block = [&](Step& own, Tuner& tuner) {
    own.begin_block();
    set_x(2, 0, kCertain)(own, tuner);
    set_x(3, 0, kCertain)(own, tuner);
    EXPECT_EQ(own.state().get(x), 3);
    EXPECT_FALSE(own.end_block(-2));
  };
  ToyMove move("block", block, &data);
  EXPECT_THAT(step.run(move), testing::FieldsAre(2, 0));
  EXPECT_EQ(model.state.get(x), 1);
  EXPECT_EQ(step.total(Factor::Role::kPrior), -1);
}

TEST_F(StepTest, TunesOnlyInWarmUp) {
  Step step(model, false);
  ToyMove move("walk", random_walk(y));
  move.tuners()[0].scale = 1e-3;
  for (int i = 0; i < 2000; ++i) step.run(move);
  const double tuned = move.tuners()[0].scale;
  EXPECT_THAT(tuned, AllOf(testing::Gt(1), testing::Lt(4)));
  step.end_warm_up();
  for (int i = 0; i < 100; ++i) step.run(move);
  EXPECT_EQ(move.tuners()[0].scale, tuned);
}

TEST_F(StepTest, VerificationNamesAMoveThatClaimsAWrongChange) {
  Step step(model, true);
  ToyMove honest("honest", set_x(2, kCertain, -1), &data);
  ToyMove wrong("boastful", set_x(3, kCertain, -0.999), &data);
  EXPECT_EQ(step.run(honest).acceptances, 1);
  EXPECT_THAT([&] { step.run(wrong); },
              ThrowsMessage<VerificationError>(AllOf(HasSubstr("boastful"), HasSubstr("data"))));
}

TEST_F(StepTest, VerificationNamesAFactorWithAWrongUpdate) {
  struct Lazy final : ToyFactor {
    using ToyFactor::ToyFactor;
    std::optional<double> update(State& /*state*/) override { return 0; }
  };
  model.add_factor<Lazy>("the lazy factor", x, standard_normal);
  Step step(model, true);
  ToyMove move("innocent", set_x(2, kCertain));
  EXPECT_THAT([&] { step.run(move); },
              ThrowsMessage<VerificationError>(AllOf(HasSubstr("innocent"), HasSubstr("lazy"))));
}

TEST_F(StepTest, VerificationNamesAFactorThatHidesAnInput) {
  model.add_factor<ToyFactor>("the sly factor", y, [&](double) { return model.state.get(x); });
  Step step(model, true);
  ToyMove move("innocent", set_x(2, kCertain));
  EXPECT_THAT([&] { step.run(move); }, ThrowsMessage<VerificationError>(HasSubstr("sly")));
}

// The real table of the normaliser is too good for a missing correction to show.
MoveReport check_block(bool corrected) {
  const MoveMaker make = [corrected](Model& model) {
    const auto block = [corrected](Step& step, Tuner& tuner) {
      const Variable x{0, 0, 1};
      const auto rough = [](double value) { return standard_normal((value - 0.5) / 1.5); };
      const auto change_in = corrected ? standard_normal : +rough;
      const double start = step.state().get(x);
      step.begin_block();
      for (int i = 0; i < 5; ++i) {
        const double before = step.state().get(x);
        step.state().set(x, before + step.jump(tuner));
        step.decide(0, rough(step.state().get(x)) - rough(before));
      }
      step.end_block(change_in(step.state().get(x)) - change_in(start));
    };
    return std::make_unique<ToyMove>("block", block, model.factors[0].get(), 1e4);
  };
  const auto cdf = [](double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; };
  return check_moves([](Model& model) { add_normal(model, "x"); }, {make},
                     known_distribution("x", cdf), {.chains = 5000})[0];
}

TEST(StatisticalStep, ABlockOnARoughApproximationIsExact) {
  const MoveReport report = check_block(true);
  EXPECT_THAT(report.faults, testing::IsEmpty());
  EXPECT_GT(report.moved, 0.5);
  EXPECT_THAT(check_block(false).faults, testing::Not(testing::IsEmpty()));
}

}  // namespace
}  // namespace stemcrown::test
