// The moves on the topology, against the exact probability of every labelled topology.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "../../examples/plugin/hop.hpp"
#include "moves/move_cases.hpp"
#include "stemcrown/moves/topology_check.hpp"
#include "stemcrown/priors/components.hpp"

namespace stemcrown::test {
namespace {

// In ((a,(b,c)),(d,e)), bc is 5, abc 6, de 7 and the root 8. In the default tree,
// ((a,(b,c)),(d,(e,f))), bc is 6, abc 7, ef 8, def 9 and the root 10.
const std::map<std::string, TopologyPrior>& topology_priors() {
  static const Tree five(std::vector{6, 5, 5, 7, 7, 6, 8, 8, kNoNode});
  static const std::map<std::string, TopologyPrior> priors{
      {"five", {.tree = five, .calibrations = {{.node = 8, .density = density::gamma(4, 0.5)}}}},
      {"five_fixed_root", {.tree = five, .calibrations = {{.node = 8, .age = 8}}, .crowns = {7}}},
      {"five_stem_of_a_tip",
       {.tree = five,
        .calibrations = {},
        .origin = 10,
        .stems = {{0, {{.density = density::gamma(4, 1)}}}}}},
      {"five_flat_origin",
       {.tree = five, .calibrations = {{.node = 6, .min = 3, .max = 5}}, .origin = kFlatOrigin}},
      {"six", {.calibrations = {}, .origin = 10}},
      {"six_calibrated", {}},
      {"six_stem",
       {.calibrations = {{.node = 10, .min = 6, .max = 12}, {.node = 7, .min = 1}},
        .stems = {{7, {{.min = 3, .max = 7}}}}}},
      {"six_constrained",
       {.calibrations = {{.node = 10, .min = 5, .max = 12}}, .constraints = {{8, 7}}}}};
  return priors;
}

std::vector<std::string> topology_prior_names() {
  const auto names = std::views::keys(topology_priors());
  return {names.begin(), names.end()};
}

Installer clock_of(const ExactTopologies& exact, const std::string& type, int groups) {
  Context context(sampler_registry(), ".");
  context.share(exact.spec()->calibrated);
  auto names = std::make_shared<PartitionNames>();
  for (int group = 0; group < groups; ++group) names->names.push_back(std::to_string(group));
  context.share<PartitionNames>(names);
  // The rates vary widely, so that other places of the root often suit the lengths.
  Json clock{{"type", type}, {"per_partition", groups > 1}, {"rate", 0.02}, {"variance", 1}};
  return context.build<Installer>("clock", {clock, "test"});
}

MoveCheckOptions topology_options() {
  constexpr int kEffort = 8;  // A draw is cheap here, since it needs no model of its own.
  return {.chains = kEffort * invariance_options().chains};
}

void expect_exact(const MoveMaker& make, const ExactTopologies& exact, const Installer& clock,
                  const std::string& name) {
  // Most trees have only one place for the root that suits their lengths, above all if rates are
  // inherited. There it takes more draws for enough of them to change.
  MoveCheckOptions options = topology_options();
  if (name == "autocorrelated_root_slide") options.chains *= 2;
  // It needs to have seen most topologies, and without data their usual lengths are a poor guide.
  if (name.ends_with("clade_jump")) {
    options.tuning_chains = 500;
    options.chains *= name.starts_with("autocorrelated") ? 5 : 2;
  }
  const MoveReport report = check_topology_move(make, exact, clock, options);
  EXPECT_THAT(report.faults, testing::IsEmpty()) << name;
  EXPECT_GT(report.moved * options.chains, name.ends_with("root_slide") ? 100 : 1000) << name;
  testing::Test::RecordProperty(name, fmt::format("{:.2f} {:.2f}", report.worst, report.moved));
}

using StatisticalTopologyMoves = testing::TestWithParam<std::string>;

TEST_P(StatisticalTopologyMoves, EachAloneKeepsEveryProbability) {
  const ExactTopologies exact(topology_priors().at(GetParam()));
  for (const char* move : {"subtree_regraft", "topology_redraw"})
    expect_exact(registered_move(move), exact, {}, move);
  int turn = static_cast<int>(
      std::distance(topology_priors().begin(), topology_priors().find(GetParam())));
  for (const std::string& type : registered_names("clock")) {
    if (type == "strict") continue;
    const Installer clock = clock_of(exact, type, 1 + turn++ % 2);
    for (const char* move : {"subtree_regraft", "root_slide", "clade_jump"})
      expect_exact(registered_move(move), exact, clock, fmt::format("{}_{}", type, move));
  }
}

INSTANTIATE_TEST_SUITE_P(All, StatisticalTopologyMoves, testing::ValuesIn(topology_prior_names()),
                         [](const auto& prior) { return prior.param; });

TEST(StatisticalTopologyCheck, PassesTheExampleWithARelaxedClock) {
  const ExactTopologies exact;
  expect_exact(Hop::make, exact, clock_of(exact, "mixed", 2), "hop");
}

// Under the process, a topology's probability is 2^(n-1) / n! over the product of its clades'
// numbers of internal nodes.
TEST(ExactTopologies, AreThoseOfTheProcessWithoutCalibrations) {
  const ExactTopologies six(topology_priors().at("six"));
  ASSERT_EQ(six.size(), 945);
  const Tree ladder(std::vector{6, 6, 7, 8, 9, 10, 7, 8, 9, 10, kNoNode});
  EXPECT_NEAR(six.probability(six.index_of(ladder)), 32.0 / 720 / 120, 1e-9);
  EXPECT_NEAR(six.probability(six.index_of(TopologyPrior().tree)), 32.0 / 720 / 20, 1e-9);
  const ExactTopologies with_a_pair;
  EXPECT_EQ(with_a_pair.size(), 105);
  EXPECT_EQ(with_a_pair.index_of(ladder), 105);
}

// The draws use no integral. They are those from which the other moves are checked.
TEST(StatisticalTopologyCheck, AgreesWithDrawsByRejectionFromTheSamePriorOnly) {
  TopologyPrior prior = topology_priors().at("five_stem_of_a_tip");
  prior.calibrations = {{.node = 5, .min = 2}};
  const SimulatedModel simulated(
      {.tree = prior.tree,
       .calibrations = prior.calibrations,
       .tree_prior = R"({"origin": 10, "birth": 0.4, "death": 0.1, "construction": "joint"})",
       .has_free_topology = true,
       .stems = prior.stems});
  const ExactTopologies right(prior);
  prior.stems.clear();
  const ExactTopologies wrong(prior);
  Rng rng = make_rng(1);
  std::vector<double> indices(5000);
  for (double& index : indices) {
    const SimulatedModel::Truth truth = simulated.draw(rng);
    // The tips take the model's numbers.
    std::vector<int> parents = truth.tree.parents();
    for (int tip = 0; tip < 5; ++tip) parents[tip] = truth.tree.parent(truth.nodes[tip]);
    Tree tree = truth.tree;
    tree.relink(parents);
    index = right.index_of(tree);
  }
  ASSERT_EQ(right.size(), wrong.size());
  EXPECT_LT(right.misfit(indices), 4);
  EXPECT_GT(wrong.misfit(indices), 5);
}

// Wilson and Balding's move, away from the root: a subtree goes to a random branch, at a uniform
// age. The ratio is that of the two ranges of ages, which is right with a power of 1.
class UniformRegraft final : public Move {
 public:
  UniformRegraft(const Model& model, double power)
      : Move("uniform_regraft", 2000), dated_(model.structure<TimeTree>()), power_(power) {}

  void run(Step& step) override {
    const Tree& tree = dated_.tree();
    const auto age = [&](int w) { return dated_.age(step.state(), w); };
    for (int v = 0; v < tree.root(); ++v) {
      const int target = draw_index(step.rng(), tree.root());
      const int joint = tree.parent(v);
      if (tree.contains(joint, target) || tree.contains(target, joint)) continue;
      const double low = std::max(age(v), age(target));
      const double range = age(tree.parent(target)) - low;
      if (range <= 0) continue;
      const double back = age(tree.parent(joint)) - std::max(age(v), age(tree.sibling(v)));
      regraft(tree, v, target, parents_);
      dated_.set_parents(step.state(), parents_);
      step.state().set(dated_.ages(), joint, low + range * draw_uniform(step.rng()));
      step.decide(power_ * std::log(range / back));
    }
  }

 private:
  const TimeTree& dated_;
  double power_;
  std::vector<int> parents_;
};

TEST(StatisticalTopologyCheck, CatchesAWrongRatio) {
  const ExactTopologies exact(topology_priors().at("five"));
  const auto faults = [&](double power) {
    const MoveMaker make = [=](Model& model) {
      return std::make_unique<UniformRegraft>(model, power);
    };
    return check_topology_move(make, exact, {}, topology_options()).faults;
  };
  EXPECT_THAT(faults(1), testing::IsEmpty());
  EXPECT_THAT(faults(0.8), testing::Not(testing::IsEmpty()));
}

TEST(StatisticalTopologyCheck, CatchesEquallyLikelyTopologies) {
  const ExactTopologies exact(topology_priors().at("five"));
  std::vector<double> indices(2100);
  for (std::size_t i = 0; i < indices.size(); ++i) indices[i] = static_cast<double>(i % 105);
  EXPECT_GT(exact.misfit(indices), 5);
}

}  // namespace
}  // namespace stemcrown::test
