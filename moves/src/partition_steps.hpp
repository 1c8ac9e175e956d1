#pragma once

#include "learned_normal.hpp"
#include "parameter_block.hpp"
#include "stemcrown/priors/relaxed_clock.hpp"

namespace stemcrown::moves {

/// The part of a parameter with which all of one partition's lengths are scaled.
struct PartitionRate {
  const Clock* clock = nullptr;
  int partition = 0;
  const Parameter* parameter = nullptr;  ///< Null if there is none.
  int part = 0;
  bool is_share = false;  ///< Whether it can change only if another makes up for it.
  /// If it is the mean rate of a group of this clock, whose lengths must then be scaled with it.
  const RelaxedClock* of_group = nullptr;

  double get(const State& state) const { return parameter->get(state, part); }
  /// The lengths are held as logs, so they add nothing to the Jacobian.
  void set(State& state, double value) const;
  /// The log of the tree's length at a rate of 1.
  double log_span(const State& state) const;
};

/// What only one costly likelihood reads: its parameters and its rate. Warm-up learns a normal
/// distribution of them, and one proposal then moves them all towards a fresh draw from it.
///
/// A rate's coordinate is the log of the whole length that it gives the tree, which the data know
/// far better than the rate itself.
class PartitionSteps {
 public:
  PartitionSteps(ParameterBlock block, PartitionRate rate)
      : block_(std::move(block)), rate_(rate) {}

  const std::vector<const Parameter*>& parameters() const { return block_.parameters(); }
  const PartitionRate& rate() const { return rate_; }
  int dimension() const { return block_.dimension() + (rate_.parameter == nullptr ? 0 : 1); }
  std::size_t memory_size() const {
    return kScheduleSize + LearnedNormal::memory_size(dimension());
  }
  /// Of one run().
  int proposal_count() const { return dimension() == held() ? 0 : 1 + dimension() / 2; }

  /// Comes before all that follows. Returns whether it has learned enough to propose.
  bool begin(const State& state, std::span<double> memory);
  bool has_learned() const { return has_learned_; }
  /// A share stays as it is.
  void run(Step& step, Tuner& tuner);
  /// Moves two shares against each other, after both have run.
  void trade(Step& step, Tuner& tuner, const PartitionSteps& other) const;

 private:
  enum Schedule { kRuns, kNextClimb, kScheduleSize };

  int held() const { return rate_.is_share ? 1 : 0; }
  std::vector<double> get(const State& state) const;
  double set_block(State& state, const double* point) const;
  double set_rate(State& state, double coordinate) const;
  double propose(Step& step, double angle) const;
  void climb(Step& step);

  ParameterBlock block_;
  PartitionRate rate_;
  // The rest holds only from one begin() to the next.
  std::span<double> schedule_;
  std::span<double> memory_;  // The normal's.
  double log_span_ = 0;
  bool has_learned_ = false;
  LearnedNormal normal_;
  LearnedNormal::Moments log_share_{};  // Given the parameters.
};

}  // namespace stemcrown::moves
