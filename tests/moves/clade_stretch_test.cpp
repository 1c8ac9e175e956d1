#include "clade_stretch.hpp"

#include <gmock/gmock.h>

#include "moves/move_cases.hpp"

namespace stemcrown::test {
namespace {

using moves::Stretch;

// Each new age depends only on its old one and the crown's, so the Jacobian is a product of slopes.
TEST(Stretch, GivesItsJacobianAndIsUndoneByTheOppositeStep) {
  constexpr double kStep = 0.4;
  constexpr double kNudge = 1e-7;
  const SimulatedModel simulated(move_case("mixed_free").scenario);
  Model model(make_rng(1));
  simulated.exact_start()(model);
  State& state = model.state;
  state.commit();
  const auto& dated = model.structure<TimeTree>();
  const std::vector<double> start(state.all().begin(), state.all().end());
  for (const int v : dated.tree().internal_nodes()) {
    for (const Stretch kind : {Stretch::kScale, Stretch::kBend}) {
      const auto stretched_age = [&](int w, double nudge) {
        dated.set_age(state, w, dated.age(state, w) + nudge);
        moves::stretch(dated, state, v, kind, kStep);
        const double age = dated.age(state, w);
        state.rollback();
        return age;
      };
      double expected = 0;
      for (const int w : dated.tree().internal_nodes())
        expected += std::log((stretched_age(w, kNudge) - stretched_age(w, 0)) / kNudge);
      EXPECT_NEAR(moves::stretch(dated, state, v, kind, kStep), expected, 1e-5);
      EXPECT_NEAR(moves::stretch(dated, state, v, kind, -kStep), -expected, 1e-5);
      EXPECT_THAT(std::vector(state.all().begin(), state.all().end()),
                  testing::Pointwise(testing::DoubleNear(1e-12), start));
      state.rollback();
    }
  }
}

}  // namespace
}  // namespace stemcrown::test
