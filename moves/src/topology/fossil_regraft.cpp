#include "topology/fossil_regraft.hpp"

#include "stemcrown/core/fossilized.hpp"
#include "stemcrown/moves/moves.hpp"
#include "topology/grafted_rates.hpp"
#include "topology/regrafting.hpp"

namespace stemcrown::moves {
namespace {

// Takes each fossil out, and weighs every branch of its region in two ways: with the fossil on it
// as an ancestor, and with the fossil's own branch joined to it at any age. The tree prior gives
// both weights exactly (Heath et al. 2014), and parsimony stands in for the data.
class FossilRegraft final : public Move {
 public:
  explicit FossilRegraft(const DatingModel& dating)
      : Move("fossil_regraft", 0),
        dating_(dating),
        dated_(dating.prior->time_tree()),
        tree_(dating.tree()),
        clades_(dating.free_topology()->clades),
        parsimony_(parsimony_of(dating)),
        levels_(tree_.node_count()) {
    if (dating.relaxed != nullptr) rates_.emplace(*dating.relaxed);
  }

  void run(Step& step) override {
    process_ = dating_.prior->diversification(step.state()).fossilized();
    top_level_ = process_->log_cumulative(dated_.calibrated().oldest_age());
    std::ranges::fill(levels_, Level());
    load(step.state());
    for (const TipAge& fossil : dated_.calibrated().tip_ages()) {
      if (propose(step, fossil.tip)) load(step.state());
    }
  }

  double work() const override {
    const double nodes = tree_.node_count();
    return static_cast<double>(dated_.calibrated().tip_ages().size()) *
           (1500 + (130 + 10 * dating_.group_count() + 2 * parsimony_.size()) * nodes +
            std::min(1.0, 2.5 / std::sqrt(nodes)) * dating_.likelihood_work());
  }
  double least_share() const override { return 0.15; }

 private:
  // A branch of the tree without the fossil, with the ages of its ends and log F at each.
  struct Branch {
    int node;
    std::array<double, 2> ages;
    std::array<double, 2> levels;
    std::array<double, 2> log_fits;  // Of the data, as an ancestor and as a tip.
  };

  void load(const State& state) {
    parsimony_.load(tree_);
    for (int v = 0; v <= tree_.root(); ++v) {
      const double age = dated_.age(state, v);
      if (age != levels_[v].age) levels_[v] = {age, process_->log_cumulative(age)};
    }
  }

  // Returns the place of the branch that the fossil is on now.
  std::size_t list_branches(Step& step, int tip, int top) {
    const State& state = step.state();
    const double youngest = dating_.prior->bounds(tip)[0];
    const auto places = parsimony_.scan(tip, top, [&](int w) {
      return dated_.age(state, w) > youngest && (!clades_.is_crown(w) || tree_.contains(w, tip));
    });
    // As in subtree_regraft, parsimony is trusted to a random degree.
    const double trust =
        dating_.power(step.state()) * std::lerp(0.05, 1.5, draw_uniform(step.rng()));
    const int sibling = tree_.sibling(tip);
    branches_.clear();
    for (const auto& [node, cost] : places) {
      const int above = tree_.parent(node == sibling ? tree_.parent(tip) : node);
      const bool is_top = above == kNoNode;
      // On an ancestor, a change of its own must be made and then undone.
      const double own = dating_.partitions.empty() ? 0 : parsimony_.changes_at(node).own;
      branches_.push_back(
          {node,
           {levels_[node].age, is_top ? dated_.calibrated().oldest_age() : levels_[above].age},
           {levels_[node].level, is_top ? top_level_ : levels_[above].level},
           {is_top && dated_.calibrated().starts_at_root() ? -kInfinity : -trust * (cost + own),
            -trust * cost}});
    }
    return std::ranges::find(branches_, sibling, &Branch::node) - branches_.begin();
  }

  // Two weights for each branch, for a fossil of this age. Returns the log of their sum.
  double weigh(double age) {
    const double level = process_->log_cumulative(age);
    const double as_ancestor = process_->log_ancestor(age);
    const double as_tip = process_->log_fossil_tip(age);
    weights_.clear();
    for (const auto& [node, ages, levels, log_fits] : branches_) {
      const double low = std::max(levels[0], level);
      weights_.push_back(ages[0] < age && age < ages[1] ? as_ancestor + log_fits[0] : -kInfinity);
      weights_.push_back(low < levels[1] ? as_tip + log_fits[1] + levels[1] +
                                               std::log(-std::expm1(low - levels[1]))
                                         : -kInfinity);
    }
    const double greatest = std::ranges::max(weights_);
    if (greatest == -kInfinity) return greatest;
    double sum = 0;
    for (double& weight : weights_) weight = sum += std::exp(weight - greatest);
    return greatest + std::log(sum);
  }

  // The log density of being offered this, given the fossil's age, times the sum of the weights.
  double log_offer(const Branch& branch, double age, double joint_age) const {
    if (joint_age == age) return process_->log_ancestor(age) + branch.log_fits[0];
    return process_->log_fossil_tip(age) + process_->log_density(joint_age) + branch.log_fits[1];
  }

  bool propose(Step& step, int tip) {
    State& state = step.state();
    Rng& rng = step.rng();
    const int joint = tree_.parent(tip);
    const int top = top_of_region(tree_, clades_, tip);
    if (top == kNoNode) return false;
    if (dated_.is_ancestor(state, tree_.sibling(tip))) return false;
    const std::size_t home = list_branches(step, tip, top);

    // The age stays or is uniform in its range, and so adds nothing to the ratio.
    const double before = dated_.age(state, tip);
    const auto [low, high] = dating_.prior->bounds(tip);
    const double age =
        low < high && draw_index(rng, 2) == 0 ? std::lerp(low, high, draw_uniform(rng)) : before;
    const double total_back = weigh(before);
    const double total = age == before ? total_back : weigh(age);
    if (total == -kInfinity || total_back == -kInfinity) return false;
    const auto chosen =
        std::ranges::lower_bound(weights_, weights_.back() * draw_uniform(rng)) - weights_.begin();
    const Branch& branch = branches_[chosen / 2];
    double joint_age = age;
    if (chosen % 2 == 1) {
      const double floor = std::max(age, branch.ages[0]);
      const double share = -std::expm1(process_->log_cumulative(floor) - branch.levels[1]);
      joint_age = process_->age_at(branch.levels[1] + std::log1p(-share * draw_uniform(rng)));
      if (!(joint_age > floor && joint_age < branch.ages[1])) return false;
    } else if (branch.node == branches_[home].node && age == dated_.age(state, joint)) {
      return false;
    }
    const double log_hastings = log_offer(branches_[home], before, dated_.age(state, joint)) -
                                total_back - log_offer(branch, age, joint_age) + total;
    return step.decide(log_hastings + write(step, tip, branch.node, age, joint_age));
  }

  // Returns the clock's part of the log Hastings ratio.
  double write(Step& step, int tip, int target, double age, double joint_age) {
    State& state = step.state();
    const double dropped = rates_ ? rates_->cut(state, tip, target) : 0;
    write_regraft(dated_, state, tip, target, joint_age, parents_);
    state.set(dated_.ages(), tip, age);
    return rates_ ? dropped - rates_->join(state, step.rng(), 0) : 0;
  }

  struct Level {
    double age = 0;
    double level = -kInfinity;
  };

  DatingModel dating_;
  const TimeTree& dated_;
  const Tree& tree_;
  const KeptClades& clades_;
  Parsimony parsimony_;
  std::optional<GraftedRates> rates_;
  // The rest holds only within a run.
  const FossilizedBirthDeath* process_ = nullptr;
  double top_level_ = 0;
  std::vector<Level> levels_;  // By node: log F at its age.
  std::vector<Branch> branches_;
  std::vector<double> weights_;  // Their running sums.
  std::vector<int> parents_;
};

}  // namespace

bool is_left_to_fossil_regraft(const DatingModel& dating, const State& state, int v) {
  const TimeTree& dated = dating.prior->time_tree();
  if (dated.ancestor_at(state, dating.tree().parent(v)) != kNoNode) return true;
  return dated.calibrated().is_fossil(v) &&
         std::ranges::none_of(dating.partitions,
                              [v](const auto* data) { return data->has_data(v); });
}

std::unique_ptr<Move> fossil_regraft(Model& model) {
  const DatingModel dating(model);
  if (dating.free_topology() == nullptr || !dating.has_fossils()) return nullptr;
  return std::make_unique<FossilRegraft>(dating);
}

}  // namespace stemcrown::moves
