#include "stemcrown/moves/common.hpp"
#include "stemcrown/moves/moves.hpp"

namespace stemcrown::moves {
namespace {

class NodeAge final : public Move {
 public:
  explicit NodeAge(const DatingModel& dating)
      : Move("node_age", (dating.tree().tip_count() - 1) * dating.age_work(1)),
        prior_(*dating.prior) {
    tuners().resize(dating.tree().tip_count() - 1 + prior_.calibrated().tip_ages().size());
  }

  void run(Step& step) override {
    const Tree& tree = prior_.tree();
    for (int v = tree.tip_count(); v <= tree.root(); ++v) {
      if (prior_.time_tree().has_own_age(v)) move(step, v, tuners()[v - tree.tip_count()]);
    }
    for (int i = tree.tip_count() - 1; const TipAge& fossil : prior_.calibrated().tip_ages())
      move(step, fossil.tip, tuners()[i++]);
  }

 private:
  void move(Step& step, int v, Tuner& tuner) const {
    if (!prior_.time_tree().can_move(step.state(), v)) return;
    const AgeProposal proposal = propose_age(prior_, step.state(), v, step.jump(tuner));
    prior_.time_tree().set_age(step.state(), v, proposal.age);
    step.learn(tuner, step.decide(proposal.log_hastings));
  }

  const TreePrior& prior_;
};

// The branch sweep moves the other nodes so, but it can try only one place in the tree at a time.
class TiedAges final : public Move {
 public:
  TiedAges(const DatingModel& dating, std::vector<int> leaders)
      : Move("tied_ages",
             static_cast<double>(leaders.size()) * (dating.age_work(2) + dating.likelihood_work())),
        dating_(dating),
        leaders_(std::move(leaders)) {
    tuners().assign(leaders_.size(), {.scale = 0.3});
  }

  void run(Step& step) override {
    for (std::size_t i = 0; i < leaders_.size(); ++i) {
      const int v = leaders_[i];
      const AgeProposal proposal =
          propose_age(*dating_.prior, step.state(), v, step.jump(tuners()[i]));
      dating_.clock->set_age_at_fixed_rates(step.state(), v, proposal.age);
      step.learn(tuners()[i], step.decide(proposal.log_hastings));
    }
  }

 private:
  DatingModel dating_;
  std::vector<int> leaders_;
};

struct ScaledClade {
  int node;
  double chance;
};

// Where every node is a sampled ancestor's, nothing is scaled, and that must not count as a
// success.
void decide_scaling(Step& step, Tuner& tuner, double log_jacobian) {
  if (!step.state().changes().empty()) step.learn(tuner, step.decide(log_jacobian));
}

class SubtreeScale final : public Move {
 public:
  SubtreeScale(const DatingModel& dating, std::vector<ScaledClade> clades, double work)
      : Move("subtree_scale", work), prior_(*dating.prior), clades_(std::move(clades)) {
    for (const ScaledClade& clade : clades_) {
      tuners().push_back({.scale = 0.5 / std::sqrt(dating.tree().tips_below(clade.node))});
    }
  }

  void run(Step& step) override {
    State& state = step.state();
    for (std::size_t i = 0; i < clades_.size(); ++i) {
      const auto [v, chance] = clades_[i];
      if (chance < 1 && draw_uniform(step.rng()) > chance) continue;
      const double jump = step.jump(tuners()[i]);
      const bool fits =
          prior_.time_tree().has_fossils() || state.get(prior_.ages(), v) * std::exp(jump) <
                                                  state.get(prior_.ages(), prior_.tree().parent(v));
      if (fits) {
        decide_scaling(step, tuners()[i], prior_.time_tree().scale(state, v, jump));
      } else {
        step.learn(tuners()[i], step.reject());
      }
    }
  }

 private:
  const TreePrior& prior_;
  std::vector<ScaledClade> clades_;
};

class TimeScale final : public Move {
 public:
  explicit TimeScale(const DatingModel& dating)
      : Move("time_scale", dating.age_work(dating.tree().tip_count()) -
                               (is_free_of_data(dating) ? dating.likelihood_work() : 0)),
        dating_(dating) {
    for (const auto* partition : dating.partitions) {
      if (is_free_of_data(dating)) keeps(*partition);
    }
    tuners().push_back({.scale = 0.1});
  }

  void run(Step& step) override {
    Tuner& tuner = tuners()[0];
    decide_scaling(step, tuner, scale_time(dating_, step.state(), step.jump(tuner)));
  }

 private:
  static bool is_free_of_data(const DatingModel& dating) {
    return dating.has_strict_data() && scaling_keeps_lengths(dating);
  }

  DatingModel dating_;
};

// For calibrations that have several peaks of their own.
class PeakJump final : public Move {
 public:
  explicit PeakJump(const DatingModel& dating)
      : Move("peak_jump", static_cast<double>(dating.prior->spec().peaked.size()) *
                              dating.age_work(dating.tree().tip_count())),
        dating_(dating) {}

  void run(Step& step) override {
    for (const PeakedNode& calibration : dating_.prior->spec().peaked) {
      const auto tow = static_cast<Tow>(draw_index(step.rng(), 3));
      step.decide(jump_calibrated(dating_, step.state(), calibration, tow, step.rng()));
    }
  }

  // Its rare successes are what matters, and warm-up may see none.
  double least_share() const override { return 0.05; }

 private:
  DatingModel dating_;
};

}  // namespace

std::unique_ptr<Move> peak_jump(Model& model) {
  const DatingModel dating(model);
  return dating.prior->spec().peaked.empty() ? nullptr : std::make_unique<PeakJump>(dating);
}

std::unique_ptr<Move> node_age(Model& model) {
  return std::make_unique<NodeAge>(DatingModel(model));
}

std::unique_ptr<Move> tied_ages(Model& model) {
  const DatingModel dating(model);
  const TimeTree& dated = dating.prior->time_tree();
  std::vector<int> leaders;
  for (int v = dating.tree().tip_count(); v < dating.tree().root(); ++v) {
    if (dated.is_tied(v) && dated.has_own_age(v)) leaders.push_back(v);
  }
  if (leaders.empty() || dating.clock == nullptr) return nullptr;
  return std::make_unique<TiedAges>(dating, std::move(leaders));
}

std::unique_ptr<Move> subtree_scale(Model& model) {
  const DatingModel dating(model);
  if (dating.free_topology() != nullptr) return nullptr;
  const Tree& tree = dating.tree();
  std::vector<ScaledClade> clades;
  double work = 0;
  for (int v = tree.tip_count(); v < tree.root(); ++v) {
    const int tips = tree.tips_below(v);
    if (tips < 3 || dating.prior->calibrated().is_fixed(v)) continue;
    // A clade that is hardly larger than its child's adds little, so a ladder stays linear.
    const int smaller = std::min(tree.tips_below(tree.left(v)), tree.tips_below(tree.right(v)));
    clades.push_back({v, std::min(1.0, 3.0 * smaller / tips)});
    work += clades.back().chance * dating.age_work(tips - 1);
  }
  return clades.empty() ? nullptr : std::make_unique<SubtreeScale>(dating, std::move(clades), work);
}

std::unique_ptr<Move> time_scale(Model& model) {
  return std::make_unique<TimeScale>(DatingModel(model));
}

}  // namespace stemcrown::moves
