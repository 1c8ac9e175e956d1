#pragma once

#include "stemcrown/moves/common.hpp"

namespace stemcrown::moves {

/// The pieces of some partitions during a sweep. The chain's threads work on them side by side.
class SweptLikelihoods {
 public:
  SweptLikelihoods(const DatingModel& dating, Team& team) : clock_(dating.clock), team_(&team) {}

  void add(const PartitionLikelihood& partition) {
    constexpr double kCallsPerNode = 3;
    for (const auto& piece : partition.pieces())
      pieces_.emplace_back(piece.get(), partition.index());
    call_work_ += partition.work().sweep / (kCallsPerNode * clock_->tree().node_count());
  }

  void focus(int v) const {
    each([v](BranchLikelihood& piece) { piece.focus(v); });
  }
  /// These two try the lengths that the state now has, at the node in focus.
  double try_branch(const State& state, int v) const {
    return sum([&](BranchLikelihood& piece, int partition) {
      return piece.try_branch(clock_->length(state, partition, v));
    });
  }
  double try_node(const State& state, int v) const {
    return sum([&](BranchLikelihood& piece, int partition) {
      const auto length = [&](int w) { return clock_->length(state, partition, w); };
      return piece.try_node(length(v), length(clock_->tree().left(v)),
                            length(clock_->tree().right(v)));
    });
  }
  void accept_trial() const {
    each([](BranchLikelihood& piece) { piece.accept_trial(); });
  }
  /// On the last trial, which gave this change.
  void decide(Step& step, Tuner& tuner, double log_hastings, double change) const {
    if (step.learn(tuner, step.decide(log_hastings, change))) accept_trial();
  }
  void finish() const {
    each([](BranchLikelihood& piece) { piece.finish_sweep(); });
  }

 private:
  // `job` takes a piece and the index of its partition.
  template <typename Job>
  double sum(const Job& job) const {
    return team_->sum(static_cast<int>(pieces_.size()), call_work_,
                      [&](int i) { return job(*pieces_[i].first, pieces_[i].second); });
  }
  template <typename Job>
  void each(const Job& job) const {
    sum([&](BranchLikelihood& piece, int) {
      job(piece);
      return 0.0;
    });
  }

  const Clock* clock_;
  Team* team_;
  std::vector<std::pair<BranchLikelihood*, int>> pieces_;
  double call_work_ = 0;
};

}  // namespace stemcrown::moves
