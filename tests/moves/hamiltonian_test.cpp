// The checks that all moves share use six tips. These add what only larger models reach.

#include <gmock/gmock.h>

#include "hamiltonian/dating_field.hpp"
#include "moves/move_cases.hpp"
#include "stemcrown/moves/moves.hpp"
#include "support/random_tree.hpp"
#include "support/rank_calibration.hpp"

namespace stemcrown::test {
namespace {

// A model at its truth, with a guide that has seen only that.
struct FieldAtTruth {
  explicit FieldAtTruth(const SimulatedModel& simulated) {
    simulated.exact_start()(model);
    model.state.commit();
    const moves::DatingModel dating(model);
    guide.emplace(dating, model.state);
    memory.resize(guide->size());
    guide->attach(memory);
    field.emplace(dating, *guide, *model.team, std::make_shared<moves::NormaliserTable>());
    field->nodes().read(model.state, model.rng);
    guide->observe_point(field->nodes().numbers(), 1);
    guide->observe_data(model.state, 1);
    guide->fit(dating.prior->diversification(model.state));
  }

  Model model{make_rng(2)};
  std::vector<double> memory;
  std::optional<moves::TreeGuide> guide;
  std::optional<moves::DatingField> field;
};

Scenario larger_scenario(int tips, const std::string& clock, LikelihoodForm form, int sites) {
  Rng rng = make_rng(tips);
  Tree tree = random_tree(tips, rng);
  const int root = tree.root();
  return {.tree = std::move(tree),
          .calibrations = {{.node = root, .min = 9, .max = 11}, {.node = root - 1, .min = 3}},
          .tree_prior = R"({"birth": {"type": "lognormal", "meanlog": -1, "sdlog": 0.2}})",
          .clock = R"({"type": ")" + clock + R"(",
                       "rate": {"type": "lognormal", "meanlog": -4, "sdlog": 0.3},
                       "variance": {"type": "gamma", "shape": 4, "rate": 40}})",
          .partitions = 1,
          .sites = sites,
          .form = form};
}

// Counts stand in for its alignment between legs.
Scenario with_excess() {
  Scenario scenario = larger_scenario(16, "mixed", LikelihoodForm::kExact, 2000);
  scenario.substitution = R"({"type": "jc", "gamma_shape": 0.5})";
  return scenario;
}

// Its pace moves although the normaliser must be computed.
Scenario with_conditioned_pace() {
  return larger_scenario(100, "autocorrelated", LikelihoodForm::kLengths, 300);
}

void expect_right_forces(const Scenario& scenario, double tolerance) {
  const SimulatedModel simulated(scenario);
  FieldAtTruth made(simulated);
  moves::DatingField& field = *made.field;
  std::vector<double> scores(field.size());
  std::vector<double> forces(field.size());
  std::vector<double> excess(field.size());
  const State before = made.model.state;
  const double start = field.start(made.model.state, scores, forces).whole;
  if (field.has_excess()) field.find_excess(forces, excess);

  EXPECT_NEAR(field.finish(scores).whole, start, 1e-6);
  for (std::size_t i = 0; i < before.all().size(); ++i)
    EXPECT_NEAR(made.model.state.all()[i], before.all()[i], 1e-8);

  std::vector<double> ignored(field.size());
  for (int i = 0; i < field.size(); ++i) {
    if (field.first_mass(i) == 0) continue;
    constexpr double kStep = 1e-5;
    const auto at = [&](double step) {
      std::vector<double> moved = scores;
      moved[i] += step;
      EXPECT_TRUE(field.place(moved, ignored));
      const auto density = field.finish(moved);
      return density.whole - density.roughness;
    };
    const double expected = (at(kStep) - at(-kStep)) / (2 * kStep);
    EXPECT_NEAR(forces[i] + excess[i], expected, tolerance * (1 + std::abs(expected)))
        << "score " << i;
  }
}

// A wrong force would leave the posterior alone, and so show only as a slow run.
TEST(HamiltonianForces, AreTheDerivativesOfTheDensity) {
  for (const MoveCase& tested : move_cases()) {
    const Scenario& scenario = tested.scenario;
    if (scenario.clock.empty() || tested.name.starts_with("strict") || scenario.measured_ages ||
        scenario.has_free_topology || !scenario.tip_ages.empty())
      continue;
    SCOPED_TRACE(tested.name);
    expect_right_forces(scenario, 1e-3);
  }
  expect_right_forces(with_excess(), 1e-3);
  expect_right_forces(with_conditioned_pace(), 0.02);  // The normaliser's force is from a table.
}

// Among the paths, a slide is too small a part for the test of invariance to see its Jacobian.
TEST(HamiltonianSlide, IsItsOwnReverseAndHasTheJacobianOfItsScores) {
  const SimulatedModel simulated(move_case("mixed_plain").scenario);
  FieldAtTruth made(simulated);
  moves::DatingField& field = *made.field;
  ASSERT_TRUE(field.nodes().can_slide_root());
  std::vector<double> start(field.size());
  std::vector<double> forces(field.size());
  field.start(made.model.state, start, forces);
  const auto slid = [&](std::vector<double> scores, double jump) {
    EXPECT_TRUE(field.place(scores, forces));
    const double log_jacobian = field.nodes().slide_root(jump, scores);
    return std::pair(scores, log_jacobian);
  };
  const auto [end, log_jacobian] = slid(start, 0.3);
  EXPECT_THAT(slid(end, -0.3).first, testing::Pointwise(testing::DoubleNear(1e-7), start));
  std::vector<int> moved;
  for (int i = 0; i < field.size(); ++i) {
    if (end[i] != start[i]) moved.push_back(i);
  }
  ASSERT_EQ(moved.size(), 2);
  const auto slope = [&](int of, int in) {
    std::vector<double> nudged = start;
    nudged[moved[in]] += 1e-5;
    return (slid(nudged, 0.3).first[moved[of]] - slid(start, 0.3).first[moved[of]]) / 1e-5;
  };
  EXPECT_NEAR(std::log(slope(0, 0) * slope(1, 1) - slope(0, 1) * slope(1, 0)), log_jacobian, 1e-3);
}

TEST(StatisticalHamiltonian, LeavesLargerModelsUnchanged) {
  const SimulatedModel costly(with_excess());
  const SimulatedModel paced(with_conditioned_pace());
  ASSERT_TRUE(FieldAtTruth(costly).field->has_excess());
  ASSERT_TRUE(FieldAtTruth(paced).guide->movables().pace);
  for (const SimulatedModel* simulated : {&costly, &paced}) {
    const MoveReport report = check_moves(simulated->exact_start(), {moves::hamiltonian()},
                                          simulated->known_priors(), invariance_options())[0];
    EXPECT_THAT(report.faults, testing::IsEmpty());
    EXPECT_GT(report.moved, 0.1);
  }
}

TEST(StatisticalHamiltonian, TheTruthHasAUniformRankInARunThatItLeads) {
  const SimulatedModel simulated(larger_scenario(20, "mixed", LikelihoodForm::kLengths, 500));
  const auto expect_leader = [](Model& model) {
    EXPECT_EQ(std::ranges::count(model.moves, "hamiltonian",
                                 [](const auto& entry) { return entry.move->name(); }),
              1);
  };
  EXPECT_GT(
      overall_p_value(calibrate_ranks(simulated, {.replicates = 150, .extra = expect_leader})),
      0.001);
}

}  // namespace
}  // namespace stemcrown::test
