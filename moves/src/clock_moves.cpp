#include "stemcrown/moves/common.hpp"
#include "stemcrown/moves/moves.hpp"

namespace stemcrown::moves {
namespace {

class RootRates final : public Move {
 public:
  explicit RootRates(const RelaxedClock& clock)
      : Move("root_rates", 2 * kProposalWork * clock.group_count()), clock_(clock) {
    tuners().resize(clock.group_count());
  }

  void run(Step& step) override {
    for (int g = 0; g < clock_.group_count(); ++g) {
      const Variable split = clock_.root_split(g);
      step.state().set(split, step.state().get(split) + step.jump(tuners()[g]));
      step.learn(tuners()[g], step.decide(0));
    }
  }

 private:
  const RelaxedClock& clock_;
};

// One pass over the branches gives statistics on which any number of steps cost nothing more.
class ClockParameters final : public Move {
 public:
  explicit ClockParameters(const RelaxedClock& clock)
      : Move("clock_parameters", 4 * kSteps * kProposalWork * clock.group_count() +
                                     3 * clock.work_per_branch() * clock.tree().node_count()),
        clock_(clock),
        statistics_(clock.group_count()),
        densities_(clock.group_count()) {
    covers(clock);
    tuners().assign(2 * clock.group_count(), {.scale = 0.3});
  }

  void run(Step& step) override {
    step.refresh(clock_);
    for (int g = 0; g < clock_.group_count(); ++g) {
      statistics_[g] = clock_.statistics(step.state(), g);
      densities_[g] = density(step.state(), g);
    }
    for (int repeat = 0; repeat < kSteps; ++repeat) {
      for (int g = 0; g < clock_.group_count(); ++g) {
        perturb(step, clock_.rate(), g, tuners()[2 * g]);
        perturb(step, clock_.variance(), g, tuners()[2 * g + 1]);
      }
    }
  }

 private:
  static constexpr int kSteps = 2;

  double density(const State& state, int g) const {
    return statistics_[g].log_density(clock_.rate().get(state, g), clock_.variance().get(state, g));
  }

  void perturb(Step& step, const Parameter& parameter, int group, Tuner& tuner) {
    if (!parameter.can_move()) return;
    State& state = step.state();
    const double log_hastings = parameter.perturb(state, group, step.jump(tuner), step.rng());
    const int other = parameter.part_of(state.changes().back().variable);
    const double own_density = density(state, group);
    const double other_density = other == group ? own_density : density(state, other);
    const double change =
        own_density - densities_[group] + (other == group ? 0 : other_density - densities_[other]);
    if (step.learn(tuner, step.decide(log_hastings, change))) {
      densities_[group] = own_density;
      densities_[other] = other_density;
    }
  }

  const RelaxedClock& clock_;
  std::vector<RelaxedClock::Statistics> statistics_;
  std::vector<double> densities_;
};

}  // namespace

std::unique_ptr<Move> root_rates(Model& model) {
  const auto* clock = model.find<RelaxedClock>();
  return clock == nullptr ? nullptr : std::make_unique<RootRates>(*clock);
}

std::unique_ptr<Move> clock_parameters(Model& model) {
  const auto* clock = model.find<RelaxedClock>();
  if (clock == nullptr || !(clock->rate().can_move() || clock->variance().can_move()))
    return nullptr;
  return std::make_unique<ClockParameters>(*clock);
}

}  // namespace stemcrown::moves
