#include <gmock/gmock.h>

#include "mcmc/toy_model.hpp"
#include "stemcrown/mcmc/chain.hpp"

namespace stemcrown::test {
namespace {

// One link, whose value is its one feature.
Variable add_link(Model& model) {
  const Variable link = model.state.add_variable(1, 0);
  model.state.set_links(link, [](std::span<const double>) {});
  model.features = [&model, link](std::vector<std::uint64_t>& keys) {
    keys = {static_cast<std::uint64_t>(model.state.get(link))};
  };
  return link;
}

TEST(FeatureFlips, CountsTheFlipsOfEachMoveAndTheRoundsOfEachFeatureAcrossASave) {
  Model model(make_rng(1));
  const Variable link = add_link(model);
  for (const char* name : {"first", "second"})
    model.add_move(std::make_unique<ToyMove>(name, random_walk(link)));
  FeatureFlips flips(model);
  flips.restart();
  model.state.set(link, 1);
  flips.observe(0, 2);
  model.state.set(link, 0);
  flips.observe(1, 5);
  FeatureFlips restored(model);
  restored.restore(flips.save());
  model.state.set(link, 2);
  restored.observe(1, 9);
  using testing::ElementsAre;
  using testing::FieldsAre;
  EXPECT_THAT(restored.counts(10),
              ElementsAre(FieldsAre(6, ElementsAre(1, 2)), FieldsAre(3, ElementsAre(1, 1)),
                          FieldsAre(1, ElementsAre(0, 1))));
}

// Both moves flip the link and cost the same. One does so seldom, but also draws x anew, as a move
// seems to when it renames a node.
TEST(MoveMix, JudgesAMoveThatChangesLinksByItsFlipsAlone) {
  auto model = std::make_unique<Model>(make_rng(1));
  const Variable link = add_link(*model);
  const Variable x = model->state.add_variable(1, 0);
  const auto add = [&](const char* name, double chance, bool renames) {
    const ToyMove::Body body = [=](Step& step, Tuner&) {
      if (draw_uniform(step.rng()) > chance) return;
      step.state().set(link, 1 - step.state().get(link));
      if (renames) step.state().set(x, draw_normal(step.rng()));
      step.decide(0);
    };
    model->add_move(std::make_unique<ToyMove>(name, body), 1, true);
  };
  add("seldom", 0.02, true);
  add("often", 0.4, false);
  Chain chain(std::move(model), false);
  for (int round = 0; round < 2000; ++round) chain.run_round();
  chain.end_window();
  EXPECT_LT(chain.records()[0].frequency, 0.5);
  EXPECT_GT(chain.records()[1].frequency, 1.5);
}

TEST(Round, LetsMovesThatRunSeveralTimesTakeTurns) {
  auto model = std::make_unique<Model>(make_rng(1));
  std::string order;
  for (const auto& [name, frequency] : {std::pair("a", 3), {"b", 1}, {"c", 2}}) {
    model->add_move(
        std::make_unique<ToyMove>(name, [&order, own = name](Step&, Tuner&) { order += own; }),
        frequency);
  }
  Chain(std::move(model), false).run_round();
  EXPECT_EQ(order, "abcaca");
}

}  // namespace
}  // namespace stemcrown::test
