#include <gmock/gmock.h>

#include "moves/move_cases.hpp"
#include "moves/trained_crossing.hpp"

namespace stemcrown::test {
namespace {

// A move's landscape without its leap, and with or without its Jacobian.
class CrossingAlone final : public Landscape {
 public:
  CrossingAlone(std::unique_ptr<Move> move, bool has_jacobian)
      : move_(std::move(move)),
        crossing_(dynamic_cast<PeakCrossing&>(*move_)),
        whole_(crossing_.landscape()),
        has_jacobian_(has_jacobian) {}

  std::vector<int> landmarks() const override { return whole_.landmarks(); }
  void scatter(State& /*state*/, Rng& /*rng*/, int /*start*/) const override {}
  double leap(State& /*state*/, Rng& /*rng*/) const override { return -kInfinity; }
  void adopt(std::span<const double> survey) override { crossing_.adopt(survey); }
  std::vector<double> coordinates(const State& state) const override {
    return whole_.coordinates(state);
  }
  void set_coordinates(State& state, std::span<const double> coordinates) const override {
    whole_.set_coordinates(state, coordinates);
  }
  double log_jacobian(const State& state) const override {
    return has_jacobian_ ? whole_.log_jacobian(state) : 0;
  }
  double leap_work() const override { return 0; }
  double whole_work() const override { return 5000; }

 private:
  std::unique_ptr<Move> move_;
  PeakCrossing& crossing_;
  const Landscape& whole_;
  bool has_jacobian_;
};

TEST(StatisticalPeakCrossing, KeepsTheDistributionOnlyWithItsJacobian) {
  for (const char* name : {"lognormal_shared", "autocorrelated_plain"}) {
    const SimulatedModel simulated(move_case(name).scenario);
    const MoveMaker trained = trained_crossing(simulated);
    const auto alone = [&](bool has_jacobian) -> MoveMaker {
      return [=](Model& model) {
        std::unique_ptr<Move> whole = trained(model);
        const std::vector<double> memory = whole->memory();
        auto move = std::make_unique<PeakCrossing>(
            model, std::make_unique<CrossingAlone>(std::move(whole), has_jacobian));
        move->memory() = memory;
        return move;
      };
    };
    const auto reports = check_moves(simulated.exact_start(), {alone(true), alone(false)},
                                     move_case(name).known, {.chains = 8000});
    EXPECT_THAT(reports[0].faults, testing::IsEmpty()) << name;
    EXPECT_THAT(reports[1].faults, testing::Not(testing::IsEmpty())) << name;
  }
}

TEST(PeakSearch, UnderAStrictClockSomeStartPutsANodeWhereTheDataWould) {
  Scenario scenario = move_case("strict_plain").scenario;
  const int root = scenario.tree.root();
  scenario.calibrations = {{.node = root, .density = density::lognormal(2, 0.1)}};
  scenario.tree_prior = R"({"type": "uniform"})";
  scenario.sites = 50'000;
  const SimulatedModel simulated(scenario);
  Model model(make_rng(1));
  simulated.exact_start()(model);
  const TimeTree& tree = model.structure<TimeTree>();
  const int v = scenario.tree.tip_count();  // A cherry.
  const auto place = [&] {
    return std::log(tree.age(model.state, v) / tree.age(model.state, root));
  };
  const double truth = place();
  tree.set_age(model.state, v, tree.age(model.state, v) / 10);
  model.state.commit();
  const State forced = model.state;
  const std::unique_ptr<Move> move = moves::peak_crossing(model);
  double nearest = kInfinity;
  for (int start = 0; start < Landscape::kKindsOfStart; ++start) {
    model.state.restore(forced.all());
    dynamic_cast<PeakCrossing&>(*move).landscape().scatter(model.state, model.rng, start);
    nearest = std::min(nearest, std::abs(place() - truth));
  }
  // A blind start moves it by at most 1.2 of the log(10) that it is off.
  EXPECT_LT(nearest, 1);
}

}  // namespace
}  // namespace stemcrown::test
