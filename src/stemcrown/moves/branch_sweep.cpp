#include "stemcrown/moves/common.hpp"
#include "stemcrown/moves/moves.hpp"

namespace stemcrown::moves {
namespace {

double sweep_work(const Parts& parts) {
  const int groups = parts.relaxed == nullptr ? 0 : parts.relaxed->group_count();
  const Tree& tree = parts.tree();
  double work = (2.0 * groups * tree.node_count() + 3.0 * tree.tip_count()) * kProposalWork;
  for (const auto* partition : parts.partitions) work += partition->branches().work().sweep;
  return work;
}

// Visits every branch once while each likelihood keeps its partial results from above and below,
// so that all these proposals together cost a few evaluations. At each branch it moves the length
// and then the age of the node below, at fixed rates: short branches mix badly without that.
class BranchSweep final : public Move {
 public:
  explicit BranchSweep(const Parts& parts)
      : Move("branch_sweep", sweep_work(parts)),
        parts_(parts),
        order_(parts.tree().preorder()),
        groups_(parts.relaxed == nullptr ? 0 : parts.relaxed->group_count()) {
    for (PartitionLikelihood* partition : parts.partitions) {
      covers(*partition);
      if (!groups_.empty())
        groups_[parts.relaxed->group_of(partition->index())].push_back(partition);
    }
    tuners().assign((groups_.size() + 1) * order_.size(), {.scale = 0.3});
  }

  void run(Step& step) override {
    const Tree& tree = parts_.tree();
    for (PartitionLikelihood* partition : parts_.partitions) partition->refresh(step.state());
    step.state().commit();
    for (std::size_t i = 1; i < order_.size(); ++i) {
      const int v = order_[i];
      for (const auto* partition : parts_.partitions) partition->branches().focus(v);
      // The root's two branches are one, which comes into focus twice. Its age changes only that.
      if (i == 1) move_age(step, tree.root(), v);
      if (i == 1 || tree.parent(v) != tree.root()) {
        for (std::size_t g = 0; g < groups_.size(); ++g) move_length(step, static_cast<int>(g), v);
      }
      if (!tree.is_tip(v)) move_age(step, v, v);
    }
    for (const auto* partition : parts_.partitions) partition->branches().finish_sweep();
  }

 private:
  using Partitions = std::vector<PartitionLikelihood*>;

  double length(const State& state, const PartitionLikelihood& partition, int v) const {
    return parts_.clock->length(state, partition.index(), v);
  }

  double try_branch(const State& state, const Partitions& partitions, int v) const {
    double change = 0;
    for (const auto* p : partitions) change += p->branches().try_branch(length(state, *p, v));
    return change;
  }

  double try_node(const State& state, int v) const {
    const auto [left, right] = parts_.tree().children(v);
    double change = 0;
    for (const auto* p : parts_.partitions) {
      change += p->branches().try_node(length(state, *p, v), length(state, *p, left),
                                       length(state, *p, right));
    }
    return change;
  }

  static void settle(Step& step, Tuner& tuner, const Partitions& partitions, double log_hastings,
                     double change) {
    if (!step.learn(tuner, step.decide(log_hastings, change))) return;
    for (const auto* partition : partitions) partition->branches().accept_trial();
  }

  void move_length(Step& step, int group, int v) {
    // Far outside any real length, and far inside what a double can hold.
    constexpr double kLargestLog = 200;
    State& state = step.state();
    Tuner& tuner = tuners()[(group + 1) * order_.size() + v];
    const double proposed = parts_.relaxed->log_length(state, group, v) + step.jump(tuner);
    if (proposed > kLargestLog) {
      step.learn(tuner, step.reject());
      return;
    }
    parts_.relaxed->set_log_length(state, group, v, proposed);
    settle(step, tuner, groups_[group], 0, try_branch(state, groups_[group], v));
  }

  void move_age(Step& step, int v, int in_focus) {
    if (parts_.prior->calibrated().is_fixed(v)) return;
    State& state = step.state();
    Tuner& tuner = tuners()[v];
    const AgeProposal proposal = propose_age(*parts_.prior, state, v, step.jump(tuner));
    parts_.clock->set_age_at_fixed_rates(state, v, proposal.age);
    settle(step, tuner, parts_.partitions, proposal.log_hastings,
           v == in_focus ? try_node(state, v) : try_branch(state, parts_.partitions, in_focus));
  }

  Parts parts_;
  std::vector<int> order_;
  std::vector<Partitions> groups_;
};

}  // namespace

std::unique_ptr<Move> branch_sweep(Model& model) {
  const Parts parts(model);
  return parts.clock == nullptr ? nullptr : std::make_unique<BranchSweep>(parts);
}

}  // namespace stemcrown::moves
