#pragma once

#include <string>
#include <vector>

#include "stemcrown/core/age_constraints.hpp"
#include "stemcrown/mcmc/model.hpp"
#include "stemcrown/priors/free_topology.hpp"

namespace stemcrown {

/// The name of the column that holds a node's age.
inline std::string age_column(const std::string& node_name) { return "age(" + node_name + ")"; }

/// Those of a fossil: its age if that is not fixed, and 1 while it is a sampled ancestor.
inline std::string tip_age_column(const std::string& name) { return "tip_age(" + name + ")"; }
inline std::string ancestor_column(const std::string& name) { return "ancestor(" + name + ")"; }

/// One chain's dated tree: the topology, the ages and their columns. Priors, clocks and traits all
/// read it, and none owns it. docs/data-model.md has its invariants.
class TimeTree final : public Structure {
 public:
  /// `calibrated` says which ages are fixed. It must outlive this, as must any `constraints` and
  /// `topology`. `names` has one entry per node and stem; without it, they are named by their
  /// numbers. Every age starts at 0.
  TimeTree(Model& model, const CalibratedTree& calibrated, const std::vector<std::string>& names,
           const AgeConstraints* constraints = nullptr, const FreeTopology* topology = nullptr);

  /// As it is in the state. The reference stays good.
  const Tree& tree() const { return tree_; }
  /// Null if the topology is fixed.
  const FreeTopology* free_topology() const { return topology_; }
  /// What a factor reads that depends on the topology: nothing if that is fixed.
  std::vector<Variable> links() const;
  /// Relinks the tree, whose topology is free. Nodes keep their numbers, and so their ages.
  void set_parents(State& state, std::span<const int> parents) const;

  /// One entry per node.
  Variable ages() const { return ages_; }
  double age(const State& state, int v) const { return state.get(ages_, v); }
  /// Of the branch above v. That of a sampled ancestor is 0.
  double duration(const State& state, int v) const {
    return age(state, tree().parent(v)) - age(state, v);
  }
  bool is_fixed(int v) const { return calibrated_.is_fixed(v); }
  const CalibratedTree& calibrated() const { return calibrated_; }
  bool has_fossils() const { return has_fossils_; }
  /// The child of v that is a sampled ancestor, and so has its age; or kNoNode.
  int ancestor_at(const State& state, int v) const {
    if (!has_fossils_ || tree().is_tip(v)) return kNoNode;
    for (const int child : tree().children(v)) {
      if (calibrated_.is_fossil(child) && age(state, child) == age(state, v)) return child;
    }
    return kNoNode;
  }
  bool is_ancestor(const State& state, int v) const {
    return calibrated_.is_fossil(v) && duration(state, v) == 0;
  }
  /// Whether the node or fossil v can be given another age, as its fossils now are. A sampled
  /// ancestor moves only with its node.
  bool can_move(const State& state, int v) const {
    if (tree().is_tip(v)) return calibrated_.has_range(v) && !is_ancestor(state, v);
    const int ancestor = ancestor_at(state, v);
    return !is_fixed(v) && (ancestor == kNoNode || !is_fixed(ancestor));
  }
  /// Null if there are none.
  const AgeConstraints* constraints() const { return constraints_; }
  /// Whether the internal node v shares its age with others.
  bool is_tied(int v) const { return constraints_ != nullptr && constraints_->is_tied(v); }
  bool has_tie_in_subtree(int v) const {
    return constraints_ != nullptr && constraints_->has_tie_in_subtree(v);
  }
  /// Whether its age is a dimension of the state: it is not fixed, and leads any tie that it is in.
  bool has_own_age(int v) const {
    return !is_fixed(v) && (!is_tied(v) || constraints_->tie(v).front() == v);
  }
  /// The place of the column of an internal node or a stem, among the model's. With a free
  /// topology, only crowns have one, and the others -1.
  int column(int v) const { return columns_[v]; }

  /// The node that an internal node or a stem now is.
  int node_of(int v) const {
    const int stem = v - tree().node_count();
    return stem < 0 ? v : tree().parent(topology_->stems[stem].below);
  }

  /// Those of the fossils' ages and status.
  std::span<const Column> fossil_columns(const Model& model) const {
    return std::span(model.columns).subspan(first_fossil_column_, fossil_column_count_);
  }

  /// Sets that of every node that is tied to v, too, and that of its sampled ancestor.
  void set_age(State& state, int v, double age) const {
    if (const int ancestor = ancestor_at(state, v); ancestor != kNoNode)
      state.set(ages_, ancestor, age);
    if (!is_tied(v)) {
      state.set(ages_, v, age);
      return;
    }
    for (const int w : constraints_->tie(v)) state.set(ages_, w, age);
  }
  /// Multiplies the ages in the subtree of v that are not fixed, and returns the log Jacobian. With
  /// fossils, it multiplies how much older each is than its children, and sampled ancestors stay.
  double scale(State& state, int v, double log_factor) const;

  /// Whether v is older than its children and younger than its parent, but for sampled ancestors.
  bool in_order(const State& state, int v) const {
    if (has_fossils_) return in_order_with_fossils(state, v);
    const double here = age(state, v);
    return (v == tree().root() || here < age(state, tree().parent(v))) &&
           (tree().is_tip(v) ||
            (here > age(state, tree().left(v)) && here > age(state, tree().right(v))));
  }

 private:
  void add_fossil_columns(Model& model);
  bool in_order_with_fossils(const State& state, int v) const;
  double scale_above_fossils(State& state, int v, double log_factor) const;

  const CalibratedTree& calibrated_;
  bool has_fossils_;
  const AgeConstraints* constraints_;
  const FreeTopology* topology_;
  std::unique_ptr<Tree> own_tree_;
  const Tree& tree_;
  Variable ages_;
  Variable parents_;
  std::vector<int> columns_;
  std::size_t first_fossil_column_ = 0;
  std::size_t fossil_column_count_ = 0;
};

}  // namespace stemcrown
