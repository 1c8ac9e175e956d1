#include "stemcrown/mcmc/ladder.hpp"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "stemcrown/core/error.hpp"
#include "toy_model.hpp"

namespace stemcrown::test {
namespace {

constexpr int kDimensions = 3;
constexpr double kSeen = 1.5;
constexpr double kNoise = 0.02;

// Standard normal numbers, each seen once with a little noise. If `is_cut`, the data also rule out
// all that lie below 0.
Path noisy_sightings(bool is_cut) {
  return [is_cut](Model& model, double power) {
    std::vector<const Factor*> likelihoods;
    for (int i = 0; i < kDimensions; ++i) {
      const Variable x = add_normal(model, "x" + std::to_string(i));
      model.state.set(x, kSeen);
      const auto sighting = [is_cut](double value) {
        return is_cut && value < 0 ? -kInfinity : standard_normal((value - kSeen) / kNoise);
      };
      likelihoods.push_back(
          &model.add_factor<ToyFactor>("a sighting", x, sighting, Factor::Role::kLikelihood));
      model.add_move(std::make_unique<ToyMove>("walk", random_walk(x)));
    }
    for (const Factor* likelihood : likelihoods) raise_factor(model, *likelihood, power);
    return [likelihoods](const State& state) {
      double sum = 0;
      for (const Factor* likelihood : likelihoods) sum += likelihood->log_density(state);
      return sum;
    };
  };
}

double right_log_ratio() {
  const double variance = 1 + square(kNoise);
  return kDimensions * (std::log(kNoise) - (std::log(variance) + square(kSeen) / variance) / 2);
}

// The shortest runs that are allowed reach the first error, and the second needs longer ones.
TEST(StatisticalLadder, TheStatedErrorIsTheSpreadOverSeeds) {
  constexpr int kSeeds = 100;
  for (const double target : {1.0, 0.1}) {
    double sum = 0;
    double squares = 0;
    for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
      const auto [value, error] =
          climb_ladder({noisy_sightings(false)}, target, {.seed = seed}).estimate.value();
      ASSERT_LE(error, target);
      sum += (value - right_log_ratio()) / error;
      squares += square((value - right_log_ratio()) / error);
    }
    EXPECT_NEAR(sum / kSeeds, 0, 4 / std::sqrt(kSeeds));
    EXPECT_NEAR(squares / kSeeds, 1, 4 * std::sqrt(2.0 / kSeeds));
  }
}

TEST(StatisticalLadder, CountsThePriorThatTheDataRuleOut) {
  const auto [value, error] = climb_ladder({noisy_sightings(true)}, 0.08, {}).estimate.value();
  EXPECT_NEAR(value, right_log_ratio(), 4 * error);
}

TEST(Ladder, GoesOnFromWhereItWasStopped) {
  const std::vector<Path> paths(2, noisy_sightings(false));
  const LadderResult unbroken = climb_ladder(paths, 0.2, {});
  Json saved;
  LadderResult result{SamplerResult::Ending::kCancelled};
  int processes = 0;
  for (; result.ending == SamplerResult::Ending::kCancelled; ++processes) {
    const Json earlier = saved;
    int runs = 0;
    result = climb_ladder(paths, 0.2, {.threads = 2},
                          {.cancelled = [&] { return runs >= 3; },
                           .saved = earlier.is_null() ? nullptr : &earlier,
                           .save_is_due = [&] { return ++runs < 0; },
                           .save = [&](Json state) { saved = std::move(state); }});
  }
  EXPECT_GT(processes, 4);
  EXPECT_EQ(result.estimate.value().log_ratio, unbroken.estimate.value().log_ratio);
  EXPECT_EQ(result.estimate.value().error, unbroken.estimate.value().error);
}

TEST(Ladder, RefusesToFlattenAFactorThatAMoveAccountsFor) {
  Model model(make_rng(1));
  const Variable x = add_normal(model, "x");
  const Factor& factor = *model.factors[0];
  model.add_move(std::make_unique<ToyMove>("exact", random_walk(x), &factor));
  EXPECT_THROW(raise_factor(model, factor, 0.5), InputError);
}

}  // namespace
}  // namespace stemcrown::test
