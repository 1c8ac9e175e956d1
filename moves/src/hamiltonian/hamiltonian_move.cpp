#include "hamiltonian/trajectory.hpp"
#include "prior_terms.hpp"
#include "stemcrown/moves/moves.hpp"

namespace stemcrown::moves {
namespace {

// A score of sd 1 would swing once in 2 pi. Slower ones gain from a path this long.
constexpr double kLongestTime = 4;
constexpr double kTargetChance = 0.7;

// Moves all ages, rates and lengths at once, along the slope of the posterior. It makes the smooth
// changes across many branches that steps on one kind of variable, or on a grid, make only slowly.
class HamiltonianMove final : public Move {
 public:
  HamiltonianMove(const DatingModel& dating, Model& model, std::shared_ptr<NormaliserTable> table)
      : Move("hamiltonian", 0),
        dating_(dating),
        guide_(dating, model.state),
        field_(dating, guide_, *model.team, std::move(table)),
        trajectory_(field_),
        slides_(dating.dispersion != nullptr && field_.nodes().can_slide_root() ? 2 : 0) {
    for (const Factor* factor : field_.factors()) covers(*factor);
    tuners() = {{.scale = usual_step()}, {.scale = 0.7}, {.scale = 2 * kScaleOfLongest}, {}};
    memory().resize(kFirstCurvature + field_.size() + 2 * age_scores() + guide_.size());
    memory()[kLegsPerLanding] = 1;
    for (int i = 0; i < field_.size(); ++i) curvatures()[i] = field_.first_mass(i);
  }

  void run(Step& step) override {
    State& state = step.state();
    guide_.attach(std::span(memory()).last(guide_.size()));
    field_.nodes().read(state, step.rng());
    if (step.warming_up()) learn_guide(state);
    if (memory()[kRuns] == 0) return;
    for (int i = 0; i < slides_; ++i) slide_root(step);
    // A time that varies keeps a path from coming back to its start.
    const Trajectory::Plan plan = make_plan(0.6 + 0.8 * draw_uniform(step.rng()));
    const Trajectory::Outcome outcome = trajectory_.run(state, step.rng(), masses(), plan);
    // Other factors, such as a plugin's, get a test of their own, which only a shorter path can
    // ease.
    if (-outcome.log_ratio < draw_exponential(step.rng())) {
      step.learn(tuners()[kTime], step.decide_exact());
    } else {
      step.reject();
    }
    if (!step.warming_up()) return;
    learn_masses();
    const double weight = 3 / (memory()[kRuns] + 10);
    if (outcome.legs_per_landing > 0) {
      double& mean = memory()[kLegsPerLanding];
      mean = std::min(kMostLegsPerLanding, std::lerp(mean, outcome.legs_per_landing, weight));
    }
    for (const double roughness : trajectory_.roughnesses()) {
      learn_moments(
          std::span(memory()).subspan<kRoughness, 2>(), roughness,
          std::min(1.0, 3 * weight) / static_cast<double>(trajectory_.roughnesses().size()));
    }
    if (outcome.level_too_high) return;
    const double target = field_.has_excess() ? kTargetChance + 0.07 : kTargetChance;
    learn_size(step, tuners()[kStep], outcome.log_ratio - outcome.of_legs, target);
    if (outcome.of_legs != 0) learn_size(step, tuners()[kLeg], outcome.of_legs, target);
  }

  double work() const override {
    const Trajectory::Plan plan = make_plan(1);
    const double legs = plan.landings / plan.landing_share;
    return (plan.steps * legs + 4 + 3 * slides_) * field_.place_work() +
           (legs + 1 + slides_ / 2.0) * field_.excess_work();
  }
  // It needs a good many runs to learn its guide.
  double least_share() const override { return is_healthy() ? 0.3 : Move::least_share(); }
  bool leads() const override {
    constexpr double kRunsToLearn = 12;
    return is_healthy() && memory()[kRuns] >= kRunsToLearn &&
           std::min(tuners()[kStep].acceptance, tuners()[kLeg].acceptance) > 0.5;
  }

 private:
  enum TunerIndex { kStep, kLeg, kTime, kSlide };
  enum MemoryIndex {
    kRuns,
    kNextFit,
    kLegsPerLanding,
    kRoughness,
    kFirstCurvature = kRoughness + 2
  };
  static constexpr double kScaleOfLongest = 5;
  static constexpr double kMostLegsPerLanding = 20;

  static constexpr double kLeastMass = 0.5;  // A hard bound confines a score without any force.

  // After those the memory has these two, and then the guide.
  std::span<double> curvatures() {
    return std::span(memory()).subspan(kFirstCurvature, field_.size());
  }
  std::span<double, 2> score_moments(int i) {
    return std::span(memory()).subspan(kFirstCurvature + field_.size() + 2 * i).first<2>();
  }
  int age_scores() const { return dating_.tree().tip_count() - 1; }

  // The data know the sum of the root's two branches, and a dispersed tree prior wants one of them
  // very short. In the scores that is a ridge with a sharp bend, which paths seldom get round.
  void slide_root(Step& step) {
    Tuner& tuner = tuners()[kSlide];
    const double log_ratio = trajectory_.slide_root(step.state(), step.jump(tuner));
    step.learn(tuner,
               -log_ratio < draw_exponential(step.rng()) ? step.decide_exact() : step.reject());
    field_.nodes().read(step.state(), step.rng());
  }

  double usual_step() const { return std::pow(field_.size(), -0.25); }
  bool is_healthy() const {
    return tuners()[kTime].scale >= kScaleOfLongest && tuners()[kStep].scale > usual_step() / 6 &&
           memory()[kLegsPerLanding] < kMostLegsPerLanding / 2;
  }

  Trajectory::Plan make_plan(double stretch) const {
    constexpr double kMostSteps = 150;
    constexpr double kMostLegs = 20;
    // The first paths are short, since they start far from the posterior with a poor guide.
    const double most_steps = std::min(kMostSteps, 10 + memory()[kRuns]);
    const double step = tuners()[kStep].scale;
    const double leg = field_.has_excess() ? std::max(2 * step, tuners()[kLeg].scale) : step;
    const double most_legs =
        field_.has_excess() ? std::min(kMostLegs, 2 + memory()[kRuns] / 8) : most_steps;
    const double time =
        stretch * std::min({kLongestTime * std::min(1.0, tuners()[kTime].scale / kScaleOfLongest),
                            most_steps * step, most_legs * leg});
    const double share = 1 / memory()[kLegsPerLanding];
    const double landings = std::max(1.0, std::round(share * time / leg));
    const double steps =
        field_.has_excess() ? 2 * std::max(1.0, std::round(std::min(leg, time) / step / 2)) : 1;
    return {std::min(leg, time) / steps,
            static_cast<int>(steps),
            static_cast<int>(landings),
            share,
            {memory()[kRoughness], memory()[kRoughness + 1]}};
  }

  // Far from the posterior no size does well, so the first runs cannot make it very small.
  void learn_size(const Step& step, Tuner& tuner, double log_ratio, double target) const {
    constexpr double kGreatest = 2;
    const double least = usual_step() / std::min(8.0, 2 + memory()[kRuns] / 10);
    const double chance = std::exp(std::min(0.0, log_ratio));
    const bool may_change = chance > target ? tuner.scale < kGreatest : tuner.scale > least;
    step.learn(tuner, chance, may_change ? target : chance);
  }

  void learn_guide(State& state) {
    const double runs = ++memory()[kRuns];
    guide_.observe_point(field_.nodes().numbers(), 4 / (runs + 3));
    if (runs < memory()[kNextFit]) return;
    memory()[kNextFit] = 1.25 * runs;
    guide_.observe_data(state, std::max(0.25, 4 / (runs + 3)));
    guide_.fit(dating_.prior->diversification(state));
  }

  void learn_masses() {
    constexpr double kGreatestRise = 9;
    // At first the forces say how far the chain has to go, and not how wide the posterior is.
    constexpr double kRunsToArrive = 12;
    const double weight = 4 / (memory()[kRuns] + 8);
    for (int i = 0; i < age_scores(); ++i) {
      const std::span<double, 2> moments = score_moments(i);
      learn_moments(moments, trajectory_.first_scores()[i],
                    memory()[kRuns] <= kRunsToArrive ? 1 : weight);
    }
    if (memory()[kRuns] <= kRunsToArrive) return;
    const double* force = trajectory_.first_forces().data();
    for (double& curvature : curvatures()) {
      const double found = std::fmin(square(*force++), kGreatestRise * curvature);
      if (curvature > 0) curvature = std::max(kLeastMass, std::lerp(curvature, found, weight));
    }
  }

  // An age that is held tightly at any moment may still range widely, as what holds it gives way.
  // The geometric mean of the curvature and the precision serves both. The root's score is left
  // out, since it has no centre and each new guide moves it.
  std::span<const double> masses() {
    masses_.assign(curvatures().begin(), curvatures().end());
    for (int i = 1; i < age_scores(); ++i) {
      const double slack = masses_[i] * score_moments(i)[1];
      if (slack > 1) masses_[i] = std::max(kLeastMass, masses_[i] / std::sqrt(slack));
    }
    return masses_;
  }

  DatingModel dating_;
  TreeGuide guide_;
  DatingField field_;
  Trajectory trajectory_;
  int slides_;
  std::vector<double> masses_;  // They follow from the memory.
};

}  // namespace

MoveMaker hamiltonian() {
  return [table = std::make_shared<NormaliserTable>()](Model& model) -> std::unique_ptr<Move> {
    // With inherited rates the cost of a step grows with the square of the groups.
    constexpr int kMostBrownianGroups = 32;
    const DatingModel dating(model);
    const auto variances =
        dating.relaxed == nullptr ? std::nullopt : dating.relaxed->variances(model.state, 0);
    if (!variances || dating.free_topology() != nullptr || dating.has_fossils() ||
        (variances->brownian > 0 && dating.group_count() > kMostBrownianGroups))
      return nullptr;
    return std::make_unique<HamiltonianMove>(dating, model, table);
  };
}

}  // namespace stemcrown::moves
