#pragma once

#include "branch_evidence.hpp"

namespace stemcrown::moves {

/// A relaxed clock's branch rates as scores that are roughly standard normal, whatever the ages and
/// the clock's parameters are. Where the data are weak a score keeps the branch's rate near the
/// clock's, and where they are strong it keeps the branch's length.
class RateScores {
 public:
  RateScores(const RelaxedClock& clock, std::vector<BranchEvidence> evidence)
      : clock_(&clock), evidence_(std::move(evidence)) {}

  /// Appends one score for each branch of each group. Returns the log Jacobian of the state with
  /// respect to them.
  double get(const State& state, std::vector<double>& scores) const;
  void set(State& state, std::span<const double> scores) const;

 private:
  /// Goes from the root down. `visit` gets a branch and the mean and sd of its log rate, given all
  /// before it, and returns that log rate.
  template <typename Visit>
  std::vector<double> walk(const State& state, int group, const Visit& visit) const;

  const RelaxedClock* clock_;
  std::vector<BranchEvidence> evidence_;
};

}  // namespace stemcrown::moves
