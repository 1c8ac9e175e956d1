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

}  // namespace
}  // namespace stemcrown::test
