// On the way to a marginal likelihood, each partition has two factors: its own and a surrogate.

#include <gmock/gmock.h>

#include "stemcrown/mcmc/chain.hpp"
#include "stemcrown/moves/moves.hpp"
#include "stemcrown/priors/relaxed_clock.hpp"
#include "support/rank_calibration.hpp"

namespace stemcrown::test {
namespace {

TEST(TwinPartitions, KeepTheSumOfTheirRelativeRates) {
  Scenario scenario = default_scenario("lognormal", 200);
  scenario.partitions = 2;
  scenario.form = LikelihoodForm::kLengths;
  scenario.substitution = R"({"type": "jc", "gamma_categories": 1})";
  const SimulatedModel simulated(scenario);
  auto model = std::make_unique<Model>(make_rng(1));
  const SimulatedModel::Truth truth = simulated.draw(model->rng);
  simulated.build(*model, truth);
  for (int p = 0; p < 2; ++p) add_length_partition(*model, "a twin", p, truth.lengths[p]);
  moves::automatic()(*model);
  const Parameter& shares = model->find<RelaxedClock>()->rates_by_partition();
  Chain chain(std::move(model), /*verify=*/true);
  for (int round = 0; round < 300; ++round) chain.run_round();
  EXPECT_NE(shares.get(chain.state(), 0), 1);
  EXPECT_NEAR(shares.mean(chain.state()), 1, 1e-9);
}

}  // namespace
}  // namespace stemcrown::test
