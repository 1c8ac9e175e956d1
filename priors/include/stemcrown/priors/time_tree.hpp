#pragma once

#include <string>
#include <vector>

#include "stemcrown/core/calibrated_tree.hpp"
#include "stemcrown/mcmc/model.hpp"

namespace stemcrown {

/// The name of the column that holds a node's age.
inline std::string age_column(const std::string& node_name) { return "age(" + node_name + ")"; }

/// One chain's dated tree: the topology, the ages and their columns. Priors, clocks and traits all
/// read it, and none owns it. docs/data-model.md has its invariants.
class TimeTree final : public Structure {
 public:
  /// `calibrated` must outlive it, and says which ages are fixed. `names` has one entry per node;
  /// without it, nodes are named by their numbers. Every age starts at 0.
  TimeTree(Model& model, const CalibratedTree& calibrated, const std::vector<std::string>& names);

  const Tree& tree() const { return calibrated_.tree(); }
  /// One entry per node.
  Variable ages() const { return ages_; }
  double age(const State& state, int v) const { return state.get(ages_, v); }
  /// Of the branch above v.
  double duration(const State& state, int v) const {
    return age(state, tree().parent(v)) - age(state, v);
  }
  bool is_fixed(int v) const { return calibrated_.is_fixed(v); }
  /// The place of an internal node's column among the model's.
  int column(int v) const { return columns_[v]; }

  void set_age(State& state, int v, double age) const { state.set(ages_, v, age); }
  /// Multiplies the ages in the subtree of v that are not fixed, and returns the log Jacobian.
  double scale(State& state, int v, double log_factor) const;

  /// Whether v is older than its children and younger than its parent.
  bool in_order(const State& state, int v) const {
    const double here = age(state, v);
    return (v == tree().root() || here < age(state, tree().parent(v))) &&
           (tree().is_tip(v) ||
            (here > age(state, tree().left(v)) && here > age(state, tree().right(v))));
  }

 private:
  const CalibratedTree& calibrated_;
  Variable ages_;
  std::vector<int> columns_;
};

}  // namespace stemcrown
