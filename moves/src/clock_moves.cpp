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

// Moves the clock's parameters with the branch rates in tow. Where the data say little about
// single branches, ClockParameters alone would crawl.
class ClockScale final : public Move {
 public:
  explicit ClockScale(const DatingModel& dating)
      : Move("clock_scale",
             2 * (dating.likelihood_work() + 2 * dating.age_work(dating.tree().tip_count()))),
        clock_(*dating.clock),
        relaxed_(dating.relaxed) {
    tuners().assign(1 + (relaxed_ == nullptr ? 0 : relaxed_->group_count()), {.scale = 0.1});
  }

  void run(Step& step) override {
    if (clock_.rate().spec().is_free()) {
      step.learn(tuners()[0],
                 step.decide(clock_.scale_rates(step.state(), step.jump(tuners()[0]))));
    }
    if (relaxed_ == nullptr || !relaxed_->variance().spec().is_free()) return;
    for (int g = 0; g < relaxed_->group_count(); ++g) {
      Tuner& tuner = tuners()[1 + g];
      step.learn(tuner, step.decide(spread_rates(step.state(), g, step.jump(tuner))));
    }
  }

  // At fixed rates, the log of their spread can move by about 1.7 / sqrt(branches), and only back
  // and forth until the rates change. Where this move's steps are larger, the variance depends on
  // it.
  double least_share() const override {
    constexpr double kWithWeakData = 0.15;
    const double at_fixed_rates = 1.7 / std::sqrt(clock_.tree().root());
    const bool leads = std::any_of(tuners().begin() + 1, tuners().end(), [&](const Tuner& tuner) {
      return tuner.count > 0 && tuner.scale > at_fixed_rates;
    });
    return leads ? kWithWeakData : Move::least_share();
  }

 private:
  double spread_rates(State& state, int group, double log_factor) const {
    const double factor = std::exp(log_factor);
    const int branches = clock_.tree().root();
    std::vector<double> log_rates = relaxed_->log_rates(state, group);
    for (int v = 0; v < branches; ++v) log_rates[v] -= relaxed_->expected_log_rate(state, group, v);
    const Variable variance = relaxed_->variance().part(group);
    state.set(variance, state.get(variance) * factor * factor);
    for (int v = 0; v < branches; ++v) {
      log_rates[v] = factor * log_rates[v] + relaxed_->expected_log_rate(state, group, v);
    }
    relaxed_->set_log_rates(state, group, log_rates);
    // Each branch's deviation is multiplied by the factor, and the variance by its square.
    return (branches + 2) * log_factor;
  }

  const Clock& clock_;
  const RelaxedClock* relaxed_;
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

std::unique_ptr<Move> clock_scale(Model& model) {
  const DatingModel dating(model);
  if (dating.clock == nullptr) return nullptr;
  const bool spreads = dating.relaxed != nullptr && dating.relaxed->variance().spec().is_free();
  return spreads || dating.clock->rate().spec().is_free() ? std::make_unique<ClockScale>(dating)
                                                          : nullptr;
}

}  // namespace stemcrown::moves
