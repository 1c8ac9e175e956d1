#include "ancestor_switch.hpp"
#include "stemcrown/moves/moves.hpp"
#include "swept_likelihoods.hpp"

namespace stemcrown::moves {
namespace {

double sweep_work(const DatingModel& dating) {
  const int groups = dating.relaxed == nullptr ? 0 : dating.relaxed->group_count();
  const Tree& tree = dating.tree();
  double work = (2.0 * groups * tree.node_count() + 3.0 * tree.tip_count()) * kProposalWork;
  for (const auto* partition : dating.partitions) work += partition->work().sweep;
  return work;
}

// Visits every branch once while each likelihood keeps its partial results from above and below,
// so that all these proposals together cost a few evaluations. At each branch it moves the length
// and then the age of the node below, at fixed rates: short branches mix badly without that.
// Fossils change their ages and their status in the same way.
class BranchSweep final : public Move {
 public:
  BranchSweep(const DatingModel& dating, Team& team)
      : Move("branch_sweep", sweep_work(dating)),
        dating_(dating),
        order_(dating.tree().preorder()),
        all_(dating, team),
        groups_(dating.relaxed == nullptr ? 0 : dating.relaxed->group_count(), all_) {
    for (PartitionLikelihood* partition : dating.partitions) {
      covers(*partition);
      all_.add(*partition);
      if (!groups_.empty()) groups_[dating.relaxed->group_of(partition->index())].add(*partition);
    }
    tuners().assign((groups_.size() + 1) * order_.size(), {.scale = 0.3});
  }

  // A regraft succeeds only when the lengths suit it. Under a strict clock, or under many relaxed
  // ones, the ages' jumps are mostly those of the time scale, which hide how much they need this
  // move.
  double least_share() const override {
    constexpr int kManyGroups = 8;
    if (dating_.has_strict_data()) return 0.17;
    if (dating_.free_topology() != nullptr) return 0.22;
    return dating_.group_count() >= kManyGroups ? 0.3 : Move::least_share();
  }
  // A strict clock's joint draw leaves the fossils to it.
  double need() const override {
    return dating_.has_strict_data() && dating_.has_fossils() ? 6 : 1;
  }

  void run(Step& step) override {
    const Tree& tree = dating_.tree();
    for (PartitionLikelihood* partition : dating_.partitions) partition->refresh(step.state());
    step.state().commit();
    if (dating_.free_topology() != nullptr) order_ = tree.preorder();
    for (std::size_t i = 1; i < order_.size(); ++i) {
      const int v = order_[i];
      all_.focus(v);
      // The root's two branches are one, which comes into focus twice. Its age changes only that.
      if (i == 1) move_age(step, tree.root(), v);
      if (i == 1 || tree.parent(v) != tree.root()) {
        for (std::size_t g = 0; g < groups_.size(); ++g) move_length(step, static_cast<int>(g), v);
      }
      if (!tree.is_tip(v) || dating_.has_fossils()) move_age(step, v, v);
    }
    all_.finish();
  }

 private:
  void move_length(Step& step, int group, int v) {
    // Far outside any real length, and far inside what a double can hold.
    constexpr double kLargestLog = 200;
    State& state = step.state();
    Tuner& tuner = tuners()[(group + 1) * order_.size() + v];
    const double proposed = dating_.relaxed->log_length(state, group, v) + step.jump(tuner);
    if (proposed > kLargestLog) {
      step.learn(tuner, step.reject());
      return;
    }
    dating_.relaxed->set_log_length(state, group, v, proposed);
    groups_[group].decide(step, tuner, 0, groups_[group].try_branch(state, v));
  }

  void move_age(Step& step, int v, int in_focus) {
    const TimeTree& dated = dating_.prior->time_tree();
    State& state = step.state();
    if (dated.has_fossils() && !dating_.tree().is_tip(v)) switch_ancestors(step, v, in_focus);
    if (!dated.can_move(state, v) || dated.is_tied(v)) return;
    Tuner& tuner = tuners()[v];
    const AgeProposal proposal = propose_age(*dating_.prior, state, v, step.jump(tuner));
    dating_.clock->set_age_at_fixed_rates(state, v, proposal.age);
    all_.decide(step, tuner, proposal.log_hastings, try_age(state, v, in_focus));
  }

  void switch_ancestors(Step& step, int v, int in_focus) {
    for (const int child : dating_.tree().children(v)) {
      const auto log_hastings = switch_ancestor(dating_, step.state(), child, step.rng());
      if (log_hastings && step.decide(*log_hastings, try_age(step.state(), v, in_focus)))
        all_.accept_trial();
    }
  }

  double try_age(const State& state, int v, int in_focus) const {
    const bool has_three_branches = v == in_focus && !dating_.tree().is_tip(v);
    return has_three_branches ? all_.try_node(state, v) : all_.try_branch(state, in_focus);
  }

  DatingModel dating_;
  std::vector<int> order_;
  SweptLikelihoods all_;
  std::vector<SweptLikelihoods> groups_;
};

}  // namespace

std::unique_ptr<Move> branch_sweep(Model& model) {
  const DatingModel dating(model);
  return dating.clock == nullptr ? nullptr : std::make_unique<BranchSweep>(dating, *model.team);
}

}  // namespace stemcrown::moves
