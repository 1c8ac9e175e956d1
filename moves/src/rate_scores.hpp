#pragma once

#include "branch_evidence.hpp"
#include "brownian_tree.hpp"

namespace stemcrown::moves {

/// A relaxed clock's rates as scores that are roughly standard normal, whatever the ages and the
/// clock's parameters are. Where the data are weak a score keeps the branch's rate near the
/// clock's, and where they are strong it keeps the branch's length.
class RateScores {
 public:
  /// `evidence` is from measure_evidence(), and must outlive it.
  RateScores(const RelaxedClock& clock, std::span<const double> evidence)
      : clock_(clock), mixed_(dynamic_cast<const MixedClock*>(&clock)), evidence_(evidence) {}

  /// Of one group.
  int size() const;
  /// How many of those, from the first, set the rates that branches inherit.
  int inherited_count() const { return mixed_ == nullptr ? size() : clock_.tree().tip_count(); }
  /// Appends a group's scores. Both return the log Jacobian of the state with respect to them.
  double get(const State& state, int group, std::vector<double>& scores) const;
  double set(State& state, int group, std::span<const double> scores) const;

 private:
  /// Goes from the root down. `visit` gets a branch and the mean and sd of its log rate, given all
  /// before it, and returns that log rate.
  template <typename Visit>
  std::vector<double> walk(const State& state, int group, const Visit& visit) const;
  /// The same for a mixed clock's nodes, which come first.
  template <typename Visit>
  std::vector<double> walk_nodes(const State& state, int group, const Visit& visit) const;

  const RelaxedClock& clock_;
  const MixedClock* mixed_;
  std::span<const double> evidence_;
};

}  // namespace stemcrown::moves
