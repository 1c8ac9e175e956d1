#include "stemcrown/mcmc/sampler.hpp"

#include <gmock/gmock.h>

#include <numeric>

#include "mcmc/toy_model.hpp"
#include "stemcrown/core/error.hpp"

namespace stemcrown::test {
namespace {

using Ending = SamplerResult::Ending;

void add_walk(Model& model, const std::string& name, Variable x) {
  model.add_move(std::make_unique<ToyMove>(name, random_walk(x)), 1, true);
}

void two_normals(Model& model) {
  add_walk(model, "walk_x", add_normal(model, "x", 3, 2));
  add_walk(model, "walk_y", add_normal(model, "y", -1, 0.01));
}

std::vector<double> pooled(const TraceTable& table, int column) {
  std::vector<double> values;
  for (const auto trace : table.traces(column)) {
    values.insert(values.end(), trace.begin(), trace.end());
  }
  return values;
}

// Cancels once it has seen so many samples.
struct CountingSink final : SampleSink, RunMonitor {
  void sample(int index, Chain& /*chain*/, std::int64_t /*number*/, std::int64_t round,
              std::span<const double> columns) override {
    if (index != 0) return;
    rounds.push_back(round);
    first_column.push_back(columns[0]);
  }
  bool cancelled() override { return rounds.size() >= patience; }

  std::size_t patience = 1'000'000;
  std::vector<std::int64_t> rounds;
  std::vector<double> first_column;
};

TEST(Sampler, StopsSoonAfterEveryColumnHasItsTarget) {
  const SamplerResult result = run_sampler(two_normals, {.target_ess = 2000});
  EXPECT_EQ(result.ending, Ending::kConverged);
  EXPECT_TRUE(result.converged);
  const Verdict verdict = judge(result.traces, result.mixing);
  EXPECT_GE(verdict.ess, 2000);
  EXPECT_LT(verdict.ess, 3 * 2000);
  EXPECT_LE(verdict.rhat, 1.01);
  const std::vector<double> x = pooled(result.traces, 0);
  EXPECT_NEAR(std::accumulate(x.begin(), x.end(), 0.0) / x.size(), 3, 4 * 2 / std::sqrt(2000));
}

TEST(Sampler, DoesNotStopWhileTheChainsDisagree) {
  int chains = 0;
  const auto apart = [&](Model& model) {
    add_walk(model, "walk", add_normal(model, "x", 0.8 * chains++));
  };
  CountingSink sink;
  sink.patience = 3000;
  const SamplerResult result =
      run_sampler(apart, {.chains = 2, .target_ess = 1, .thinning = 1}, {&sink, &sink});
  EXPECT_EQ(result.ending, Ending::kCancelled);
  EXPECT_FALSE(result.converged);
}

TEST(Sampler, ALargeRunThatIsSlowKeepsABoundedNumberOfSamples) {
  // Its steps become small once warm-up has chosen the thinning.
  const auto slowing = [](Model& model) {
    const Variable x = add_normal(model, "x");
    model.add_move(std::make_unique<ToyMove>("walk", [x](Step& step, Tuner&) {
      const double jump = step.jump({.scale = step.warming_up() ? 2 : 0.1});
      step.state().set(x, step.state().get(x) + jump);
      step.decide(0);
    }));
  };
  const SamplerResult small = run_sampler(slowing, {});
  const SamplerResult large = run_sampler(slowing, {.many_values = 100});
  EXPECT_GT(small.traces.sample_count(), 8000);
  EXPECT_LE(large.traces.sample_count(), 800);
  EXPECT_TRUE(large.converged);
  // It is the same chain.
  const int stride = large.thinning / small.thinning;
  for (int i = 0; i < 10; ++i)
    EXPECT_EQ(large.traces.traces(0)[0][i], small.traces.traces(0)[0][i * stride]);
  EXPECT_EQ(run_sampler(slowing, {.thinning = 1, .many_values = 100}).thinning, 1);
}

void many_normals(Model& model, double offset_of_first) {
  for (int i = 0; i < 300; ++i) {
    const Variable x = add_normal(model, "x" + std::to_string(i), i == 0 ? offset_of_first : 0);
    model.add_move(std::make_unique<ToyMove>("walk", random_walk(x)));
  }
}

TEST(Sampler, AllowsForChanceAmongManyColumnsButHoldsMostToTheLimit) {
  const SamplerResult result = run_sampler([](Model& model) { many_normals(model, 0); }, {});
  EXPECT_TRUE(result.converged);
  const auto above =
      std::ranges::count_if(result.mixing, [](const Mixing& m) { return m.rhat > 1.01; });
  EXPECT_GT(above, 0);
  EXPECT_LE(above, 30);
}

TEST(Sampler, StillWaitsForOneColumnAmongManyOnWhichTheChainsDisagree) {
  int chains = 0;
  const SamplerResult result =
      run_sampler([&](Model& model) { many_normals(model, chains++ == 0 ? 0.5 : 0); },
                  {.samples = 6000, .thinning = 1});
  EXPECT_FALSE(result.converged);
  EXPECT_EQ(judge(result.traces, result.mixing).rhat_column, 0);
}

TEST(Sampler, KeepsExactlyTheSamplesAskedFor) {
  for (const int samples : {1, 7, 1234}) {
    CountingSink sink;
    const SamplerResult result =
        run_sampler(two_normals, {.chains = 3, .samples = samples, .thinning = 5}, {&sink, &sink});
    EXPECT_EQ(result.ending, Ending::kSamplesDone);
    EXPECT_EQ(result.converged, samples == 1234);
    EXPECT_THAT(result.traces.traces(1), testing::Each(testing::SizeIs(samples)));
    EXPECT_TRUE(std::ranges::equal(sink.first_column, result.traces.traces(0)[0]));
    EXPECT_EQ(sink.rounds.back(), 5 * (samples - 1));
  }
}

TEST(Sampler, CountsProposalsAfterWarmUpAtTheGivenFrequencies) {
  const auto build = [](Model& model) {
    const Variable x = add_normal(model, "x");
    model.add_move(std::make_unique<ToyMove>("often", random_walk(x)), 3);
    model.add_move(std::make_unique<ToyMove>("seldom", random_walk(x)), 0.25);
  };
  const SamplerResult result = run_sampler(build, {.chains = 2, .samples = 100, .thinning = 2});
  ASSERT_EQ(result.moves.size(), 2);
  EXPECT_EQ(result.moves[0].name, "often");
  EXPECT_EQ(result.moves[0].proposals, 1200);
  EXPECT_EQ(result.moves[1].proposals, 100);
}

TEST(Sampler, LearnsToFavourTheMoveOfTheSlowestColumn) {
  const auto build = [](Model& model) {
    add_walk(model, "quick", add_normal(model, "x"));
    const auto dawdle = [walk = random_walk(add_normal(model, "y"))](Step& step, Tuner& tuner) {
      if (draw_uniform(step.rng()) < 0.1) walk(step, tuner);
    };
    model.add_move(std::make_unique<ToyMove>("slow", dawdle), 1, true);
  };
  const SamplerResult result = run_sampler(build, {.samples = 10});
  EXPECT_GT(result.moves[1].frequency, 2 * result.moves[0].frequency);
}

TEST(Sampler, EndsUnconvergedWhenTimeIsUp) {
  for (const double seconds : {1e-9, 0.05}) {
    const SamplerResult result =
        run_sampler(two_normals, {.chains = 1, .target_ess = 1e12, .max_seconds = seconds});
    EXPECT_EQ(result.ending, Ending::kOutOfTime);
    EXPECT_FALSE(result.converged);
    EXPECT_EQ(result.mixing.size(), 2);
  }
}

TEST(Sampler, RefusesAFreeColumnThatNoMoveReaches) {
  const auto build = [](Model& model) {
    two_normals(model);
    add_normal(model, "forgotten");
  };
  EXPECT_THAT([&] { run_sampler(build, {}); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("forgotten is free")));
}

TEST(Sampler, DoesNotWaitForAFixedColumn) {
  const auto build = [](Model& model) {
    model.columns.push_back({"fixed", [](const State&) { return 1.0; }, true});
    two_normals(model);
  };
  EXPECT_TRUE(run_sampler(build, {}).converged);
}

TEST(Sampler, DependsOnTheSeedButNotOnTheThreads) {
  const auto run = [](std::uint64_t seed, int threads) {
    return run_sampler(two_normals, {.seed = seed, .threads = threads}).traces;
  };
  const TraceTable first = run(1, 1);
  EXPECT_EQ(pooled(first, 0), pooled(run(1, 2), 0));
  EXPECT_NE(pooled(first, 0), pooled(run(2, 1), 0));
  EXPECT_FALSE(std::ranges::equal(first.traces(0)[0], first.traces(0)[1]));
}

TEST(Sampler, PassesOnAFailedVerificationFromAnyThread) {
  const auto build = [](Model& model) {
    const Variable x = add_normal(model, "x");
    model.add_move(std::make_unique<ToyMove>("blind", random_walk(x), model.factors[0].get()));
  };
  EXPECT_THAT([&] { run_sampler(build, {.threads = 2, .verify = true}); },
              testing::ThrowsMessage<VerificationError>(testing::HasSubstr("the move blind")));
}

}  // namespace
}  // namespace stemcrown::test
