#include "stemcrown/moves/common.hpp"
#include "stemcrown/moves/moves.hpp"

namespace stemcrown::moves {
namespace {

constexpr double kDrawWork = 60;

// Writes an exact draw of the ages in a subtree, given the age above it.
class Redrawer {
 public:
  explicit Redrawer(const DatingModel& dating)
      : prior_(*dating.prior), clock_(dating.clock), ages_(dating.tree().node_count()) {}

  void write(Step& step, int v) {
    const Tree& tree = prior_.tree();
    State& state = step.state();
    if (v != tree.root()) ages_[tree.parent(v)] = state.get(prior_.ages(), tree.parent(v));
    if (prior_.calibrated().skeleton_place(v) >= 0) {
      prior_.exact(state).redraw(v, ages_, step.rng());
    } else {
      redraw_uncalibrated(tree, prior_.diversification(state), v, ages_, step.rng());
    }
    write_drawn(state, v);
  }

  // Of so many draws of the whole tree, those that obey the constraints, of which none is a tie.
  // The first is written, if the move `writes`.
  int count_obeying(Step& step, int draws, bool writes) {
    const auto is_obeyed = [&](const AgeConstraint& c) {
      return ages_[c.older] > ages_[c.younger];
    };
    int count = 0;
    for (int i = 0; i < draws; ++i) {
      prior_.exact(step.state()).redraw(prior_.tree().root(), ages_, step.rng());
      if (!std::ranges::all_of(prior_.time_tree().constraints()->list(), is_obeyed)) continue;
      if (++count == 1 && writes) write_drawn(step.state(), prior_.tree().root());
    }
    return count;
  }

 private:
  void write_drawn(State& state, int v) {
    if (prior_.calibrated().has_fossils()) return write_with_fossils(state, v);
    for (int w = prior_.tree().first_internal(v); w <= v; ++w)
      prior_.time_tree().set_age(state, w, ages_[w]);
  }

  // A branch that gains or loses its duration cannot keep its length, so it keeps its rate.
  void write_with_fossils(State& state, int v) {
    const Tree& tree = prior_.tree();
    switched_.clear();
    for (const int tip : tree.tips(v)) {
      if (prior_.time_tree().is_ancestor(state, tip) != (ages_[tip] == ages_[tree.parent(tip)]))
        switched_.push_back(tip);
    }
    const auto set_ages = [&] {
      for (const int tip : tree.tips(v)) {
        if (prior_.calibrated().is_fossil(tip)) state.set(prior_.ages(), tip, ages_[tip]);
      }
      for (const int w : tree.internal_nodes(v)) state.set(prior_.ages(), w, ages_[w]);
    };
    clock_ == nullptr ? set_ages() : clock_->hold_rates(state, switched_, set_ages);
  }

  const TreePrior& prior_;
  const Clock* clock_;
  std::vector<double> ages_;
  std::vector<int> switched_;
};

// The draw ignores every other factor, so it is accepted less often as the subtree grows.
// Warm-up climbs from the tips for as long as the draws are often accepted.
class SubtreeRedraw final : public Move {
 public:
  explicit SubtreeRedraw(const DatingModel& dating)
      : Move("subtree_redraw", 0), dating_(dating), redrawer_(dating) {
    covers(*dating.prior);
    tuners().resize(dating.tree().node_count());
    // Under `joint` nothing else builds the tables of calibrated clades for each new rate.
    has_tables_ = !dating.prior->has_free_rates() ||
                  dating.prior->spec().construction == Construction::kConditioned;
    update_work();
  }

  void run(Step& step) override {
    const Tree& tree = dating_.tree();
    if (dating_.ages_follow_prior) {
      redrawer_.write(step, tree.root());
      step.decide_exact();
      return;
    }
    for (int v = tree.tip_count(); v <= tree.root(); ++v) {
      const double chance = chance_of(v, step.warming_up());
      if (chance == 0 || (chance < 1 && draw_uniform(step.rng()) > chance)) continue;
      redrawer_.write(step, v);
      step.learn(tuners()[v], step.decide_exact());
    }
    if (step.warming_up()) update_work();
  }

  double work() const override { return memory()[0]; }

 private:
  static constexpr double kWorthwhile = 0.2;
  static constexpr double kFewestTrials = 10;
  static constexpr double kTipsTriedAlways = 6;

  bool is_often_accepted(int v) const {
    return tuners()[v].count > 0 && tuners()[v].acceptance >= kWorthwhile;
  }

  double chance_of(int v, bool exploring) const {
    const Tree& tree = dating_.tree();
    if (!has_tables_ && dating_.prior->calibrated().skeleton_place(v) >= 0) return 0;
    if (dating_.prior->time_tree().has_tie_in_subtree(v)) return 0;
    const auto is_open = [&](int child) { return tree.is_tip(child) || is_often_accepted(child); };
    const bool on_trial = exploring && tuners()[v].count < kFewestTrials && is_open(tree.left(v)) &&
                          is_open(tree.right(v));
    // Large clades are tried less often, which keeps a run linear in the tips.
    return is_often_accepted(v) || on_trial ? std::min(1.0, kTipsTriedAlways / tree.tips_below(v))
                                            : 0;
  }

  void update_work() {
    const Tree& tree = dating_.tree();
    double work = kDrawWork * tree.tip_count();
    for (int v = tree.tip_count(); v <= tree.root() && !dating_.ages_follow_prior; ++v) {
      const int nodes = tree.tips_below(v) - 1;
      const bool may_switch =
          dating_.has_fossils() && dating_.prior->calibrated().skeleton_place(v) >= 0;
      work += chance_of(v, false) * (kDrawWork * nodes + dating_.age_work(nodes) +
                                     (may_switch ? dating_.likelihood_work() / 2 : 0));
    }
    memory() = {work};
  }

  DatingModel dating_;
  Redrawer redrawer_;
  bool has_tables_ = true;
};

// Where no tip has data, lengths are free to follow the ages, and the draw is close to exact.
class EmptyCladeRedraw final : public Move {
 public:
  EmptyCladeRedraw(const DatingModel& dating, std::vector<int> clades)
      : Move("empty_clade_redraw",
             2 * dating.age_work(dating.tree().tip_count()) + dating.likelihood_work()),
        dating_(dating),
        redrawer_(dating),
        clades_(std::move(clades)) {
    covers(*dating.prior);
  }

  void run(Step& step) override {
    const RelaxedClock* clock = dating_.relaxed;
    std::vector<std::vector<double>> log_rates(clock == nullptr ? 0 : clock->group_count());
    for (std::size_t g = 0; g < log_rates.size(); ++g) {
      log_rates[g] = clock->log_rates(step.state(), static_cast<int>(g));
    }
    for (const int v : clades_) redrawer_.write(step, v);
    for (std::size_t g = 0; g < log_rates.size(); ++g) {
      clock->set_log_rates(step.state(), static_cast<int>(g), log_rates[g]);
    }
    step.decide_exact();
  }

 private:
  DatingModel dating_;
  Redrawer redrawer_;
  std::vector<int> clades_;
};

// New rates together with new ages. The ages integrate out, so the rates move as freely as if
// there were none; under `conditioned` the whole is an independent draw.
class TreeRatesRedraw final : public Move {
 public:
  explicit TreeRatesRedraw(const DatingModel& dating)
      : Move("tree_rates_redraw",
             dating.prior->exact_work() + dating.age_work(dating.tree().tip_count()) +
                 2 * (tries(*dating.prior) - 1) * kDrawWork * dating.tree().tip_count()),
        prior_(*dating.prior),
        redrawer_(dating),
        tries_(tries(prior_)) {
    covers(prior_);
    covers(prior_.normaliser());
    for (const int i : prior_.spec().rates.free_entries()) {
      rates_.push_back(prior_.rates()[i]);
      covers(*rates_.back());
    }
    tuners().resize(rates_.size());
  }

  void run(Step& step) override {
    State& state = step.state();
    const bool joint = prior_.spec().construction == Construction::kJoint;
    double weight = joint ? log_weight(state) : 0;
    // Under constraints, each side has several tries, of which the present ages are one. The counts
    // of those that obey stand in for the chances of obeying (Liu, Liang and Wong 2000).
    double obeying = tries_ == 1 ? 1 : 1 + redrawer_.count_obeying(step, tries_ - 1, false);
    const auto finish = [&](double log_ratio) {
      const double proposed = joint ? log_weight(state) : 0;
      if (tries_ == 1) redrawer_.write(step, prior_.tree().root());
      const double count = tries_ == 1 ? 1 : redrawer_.count_obeying(step, tries_, true);
      if (!step.decide_exact(log_ratio + proposed - weight + std::log(count / obeying)))
        return false;
      obeying = count;
      weight = proposed;
      return true;
    };
    // A draw from the rates' prior cancels that prior, and the ages' draw leaves only their
    // integral.
    for (const Parameter* rate : rates_) rate->draw(state, step.rng());
    finish(0);
    // Many calibrations can hold the rates far from where their prior would put them.
    for (std::size_t i = 0; i < rates_.size() && joint; ++i) {
      double log_ratio = -rates_[i]->log_density(state);
      log_ratio += rates_[i]->perturb(state, 0, step.jump(tuners()[i]), step.rng());
      log_ratio += rates_[i]->log_density(state);
      step.learn(tuners()[i], log_ratio > -kInfinity ? finish(log_ratio) : step.reject());
    }
  }

 private:
  // Each constraint is obeyed about every other time. Beyond a few, tries would be wasted.
  static int tries(const TreePrior& prior) {
    constexpr std::size_t kMostConstraints = 6;
    const AgeConstraints* constraints = prior.time_tree().constraints();
    const std::size_t count = constraints == nullptr ? 0 : constraints->list().size();
    return count > kMostConstraints ? 1 : 1 << count;
  }

  double log_weight(const State& state) const {
    return prior_.exact(state).log_integral() + prior_.normaliser().log_density(state);
  }

  const TreePrior& prior_;
  Redrawer redrawer_;
  int tries_;
  std::vector<const Parameter*> rates_;
};

}  // namespace

std::unique_ptr<Move> subtree_redraw(Model& model) {
  const DatingModel dating(model);
  if (dating.free_topology() != nullptr) return nullptr;
  for (int v = dating.tree().tip_count(); v <= dating.tree().root(); ++v) {
    if (!dating.prior->time_tree().has_tie_in_subtree(v))
      return std::make_unique<SubtreeRedraw>(dating);
  }
  return nullptr;
}

std::unique_ptr<Move> empty_clade_redraw(Model& model) {
  const DatingModel dating(model);
  if (dating.ages_follow_prior || dating.free_topology() != nullptr) return nullptr;
  const Tree& tree = dating.tree();
  std::vector<int> clades;
  for (int v = tree.root(); v >= tree.tip_count(); --v) {
    if (!dating.prior->time_tree().has_tie_in_subtree(v) &&
        std::none_of(dating.partitions.begin(), dating.partitions.end(),
                     [v](const auto* partition) { return partition->has_data(v); })) {
      clades.push_back(v);
      v = tree.first_internal(v);
    }
  }
  return clades.empty() ? nullptr : std::make_unique<EmptyCladeRedraw>(dating, std::move(clades));
}

std::unique_ptr<Move> tree_rates_redraw(Model& model) {
  const DatingModel dating(model);
  if (!dating.prior->has_free_rates() || dating.free_topology() != nullptr ||
      dating.prior->time_tree().has_tie_in_subtree(dating.tree().root()))
    return nullptr;
  return std::make_unique<TreeRatesRedraw>(dating);
}

}  // namespace stemcrown::moves
