#include <gmock/gmock.h>

#include "moves/move_cases.hpp"
#include "stemcrown/moves/common.hpp"
#include "stemcrown/traits/move.hpp"

namespace stemcrown::test {
namespace {

struct TraitCase {
  std::string name;
  std::string dating;  // The name of a MoveCase.
  bool relaxed = false;
  bool pull = false;
  bool error = false;
  int effort = 1;  // Multiplies the number of chains.
};

std::ostream& operator<<(std::ostream& out, const TraitCase& c) { return out << c.name; }

constexpr int kTraits = 2;

// One term of a Jacobian shifts the ages little, and shows only with few ages and many chains.
TraitCase searching_case() { return {.name = "three_tips", .dating = "three_tips", .effort = 8}; }

// Without data.
TraitFactorSpec trait_spec(const TraitCase& tested, const Tree& tree) {
  TraitFactorSpec spec{{}, {"x", "y"}};
  for (const std::string& name : spec.names) {
    spec.sigma2.push_back({"sigma2(" + name + ")", 0, density::lognormal(0, 0.8)});
    if (tested.error) spec.errors.push_back({"error(" + name + ")", 0, density::gamma(3, 4)});
  }
  if (tested.pull) spec.pull = {"alpha", 0, density::lognormal(-1.5, 0.7)};
  if (tested.relaxed) spec.spread = {"spread", 0, density::gamma(4, 5)};
  for (int v = 0; v < tree.root(); ++v) spec.branch_names.push_back(std::to_string(v));
  return spec;
}

// The traits' parameters, drawn from their priors, and the tips' values, which evolve forwards.
class TraitTruth {
 public:
  TraitTruth(const TraitFactorSpec& spec, const Tree& tree, std::span<const double> ages,
             Rng& rng) {
    const auto draw = [&](const ParameterSpec& parameter) {
      return parameters_[parameter.name] = parameter.quantile(draw_uniform(rng));
    };
    const double pull = spec.pull ? draw(*spec.pull) : 0;
    const double spread = spec.spread ? draw(*spec.spread) : 0;
    const double correlation =
        2 * draw({"trait_partial_correlation", 0, density::uniform(0, 1)}) - 1;
    const std::array<double, kTraits> rates{draw(spec.sigma2[0]), draw(spec.sigma2[1])};
    traits::Matrix values = traits::Matrix::Zero(tree.node_count(), kTraits);
    scores_.resize(tree.root());
    for (int v = tree.root() - 1; v >= 0; --v) {
      const double duration = ages[tree.parent(v)] - ages[v];
      scores_[v] = draw_normal(rng);
      const double variance =
          std::exp(spread * scores_[v] - square(spread) / 2) *
          (pull > 0 ? -std::expm1(-2 * pull * duration) / (2 * pull) : duration);
      const double first = draw_normal(rng);
      const std::array<double, kTraits> noise{
          first, correlation * first + std::sqrt(1 - square(correlation)) * draw_normal(rng)};
      for (int i = 0; i < kTraits; ++i) {
        values(v, i) = values(tree.parent(v), i) * std::exp(-pull * duration) +
                       std::sqrt(rates[i] * variance) * noise[i];
      }
    }
    data_.values = values.topRows(tree.tip_count());
    for (int tip = 0; tip < tree.tip_count(); ++tip) data_.tips.push_back(tip);
    for (int i = 0; i < std::ssize(spec.errors); ++i) {
      const double error = std::sqrt(draw(spec.errors[i]));
      for (double& value : data_.values.col(i)) value += error * draw_normal(rng);
    }
    data_.centre();
  }

  const traits::Data& data() const { return data_; }

  void set(State& state) const {
    for (const Variable& variable : state.variables()) {
      const std::string& name = state.name(variable);
      if (parameters_.contains(name)) state.set(variable, parameters_.at(name));
      for (int v = 0; v < variable.size && name == "trait_rate_scores"; ++v)
        state.set(variable, v, scores_[v]);
    }
    state.commit();
  }

 private:
  std::map<std::string, double> parameters_;
  std::vector<double> scores_;
  traits::Data data_;
};

std::vector<MoveReport> check_with_traits(const TraitCase& tested,
                                          const std::vector<MoveMaker>& makers) {
  const MoveCase& dating = move_case(tested.dating);
  const Tree& tree = dating.scenario.tree;
  const SimulatedModel simulated(dating.scenario);
  const TraitFactorSpec blank = trait_spec(tested, tree);
  const ExactStart start = [&](Model& model) {
    const SimulatedModel::Truth truth = simulated.draw(model.rng);
    simulated.build_at_truth(model, truth);
    const TraitTruth traits(blank, tree, truth.ages, model.rng);
    auto spec = std::make_shared<TraitFactorSpec>(blank);
    spec->data = traits.data();
    model.add_factor<TraitLikelihood>(model, spec);
    traits.set(model.state);
  };
  std::vector<KnownMean> known =
      known_distribution("sigma2(x)", [&](double x) { return blank.sigma2[0].prior->cdf(x); });
  known.insert(known.end(), dating.known.begin(), dating.known.end());
  MoveCheckOptions options = invariance_options();
  options.chains *= tested.effort;
  return check_moves(start, makers, known, options);
}

using StatisticalTraitMoves = testing::TestWithParam<TraitCase>;

// The other moves must notice that the traits depend on the ages.
TEST_P(StatisticalTraitMoves, EachAloneLeavesTheDistributionUnchanged) {
  std::vector<std::string> names = registered_names("move");
  std::vector<MoveMaker> makers(names.size());
  std::ranges::transform(names, makers.begin(), registered_move);
  names.emplace_back("trait_rates");
  makers.emplace_back(make_trait_move);
  const std::vector<MoveReport> reports = check_with_traits(GetParam(), makers);
  for (std::size_t m = 0; m < names.size(); ++m)
    EXPECT_THAT(reports[m].faults, testing::IsEmpty()) << names[m];
  EXPECT_GT(reports.back().moved, 0.1);
}

INSTANTIATE_TEST_SUITE_P(
    All, StatisticalTraitMoves,
    testing::Values(TraitCase{.name = "brownian", .dating = "root"},
                    TraitCase{.name = "relaxed", .dating = "origin_rates", .relaxed = true},
                    TraitCase{.name = "pull_and_error",
                              .dating = "lognormal_plain",
                              .pull = true,
                              .error = true},
                    TraitCase{.name = "relaxed_pull",
                              .dating = "autocorrelated_empty_clades",
                              .relaxed = true,
                              .pull = true},
                    searching_case(), TraitCase{.name = "strict_clock", .dating = "strict_plain"}),
    testing::PrintToStringParamName());

// Scales time against the traits' rates, as their move does, and counts `counted` of those rates in
// its Jacobian.
class ScaleTimeAgainstTraits final : public Move {
 public:
  ScaleTimeAgainstTraits(const Model& model, int counted)
      : Move("scale_time_against_traits", 3000),
        tree_(model.structure<TimeTree>()),
        counted_(counted) {
    for (const Parameter* parameter : model.find_all<Parameter>()) {
      if (parameter->spec().name.starts_with("sigma2")) rates_.push_back(parameter);
    }
    tuners().resize(1);
  }

  void run(Step& step) override {
    const double jump = step.jump(tuners()[0]);
    const double of_ages = tree_.scale(step.state(), tree_.tree().root(), jump);
    for (const Parameter* rate : rates_) rate->scale(step.state(), -jump);
    step.learn(tuners()[0], step.decide(of_ages - counted_ * jump));
  }

 private:
  const TimeTree& tree_;
  int counted_;
  std::vector<const Parameter*> rates_;
};

TEST(StatisticalMoveCheck, CatchesAJacobianThatLeavesOutATraitsRate) {
  const auto counting = [](int counted) -> MoveMaker {
    return [=](Model& model) { return std::make_unique<ScaleTimeAgainstTraits>(model, counted); };
  };
  const std::vector<MoveReport> reports =
      check_with_traits(searching_case(), {counting(kTraits), counting(kTraits - 1)});
  EXPECT_THAT(reports[0].faults, testing::IsEmpty());
  EXPECT_THAT(reports[1].faults, testing::Not(testing::IsEmpty()));
}

}  // namespace
}  // namespace stemcrown::test
