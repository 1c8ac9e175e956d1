#pragma once

#include "kernel/held_clock.hpp"
#include "kernel/springs.hpp"
#include "stemcrown/core/joint_draw.hpp"

namespace stemcrown {

/// The ages and clocks of one proposal, as a short Markov chain at fixed branch lengths. Every step
/// is reversible under the terms that the kernel knows, and so is the whole, since it is as likely
/// to run backwards as forwards.
class HeldTree final : AgeTerms {
 public:
  /// `ages` are by the tree's numbers.
  HeldTree(const DatingKernel::Terms& terms, std::vector<double> ages,
           std::span<const BranchClock> clocks);

  /// Of the caller's variables. Not finite if they are ruled out.
  double natural_log_density() const;
  void run(const KernelOptions& options, Rng& rng);

  std::span<const double> ages() const { return ages_; }
  const HeldClock& clock(std::size_t index) const { return clocks_[index]; }

 private:
  void move_ages(bool forwards, double reach, Rng& rng);
  void move_clock(HeldClock& clock, bool forwards, const KernelOptions& options, Rng& rng);
  void slide_at_root(int v, double reach, Rng& rng);
  void fit_springs();
  void pool_clocks();
  void draw_jointly(double reach, Rng& rng);
  void nudge(int v, double reach, Rng& rng);
  void trade_time_for_rate(double reach, Rng& rng);
  /// Sets the log durations, and returns the nodes' terms.
  double measure(std::span<const double> ages, std::span<double> log_durations) const;
  double branch_density(int v, double duration) const;

  void weigh_node(int v, AgePoints& points) const override;
  void weigh_branch(int v, const AgePairs& pairs, double* log_weights) const override;

  const DatingKernel::Terms& terms_;
  const Tree& tree_;
  std::vector<double> ages_;
  std::vector<double> log_durations_;  // Current except within move_ages().
  std::vector<HeldClock> clocks_;
  std::vector<const HeldClock*> own_clocks_;  // Those that are not lognormal.
  // The lognormal ones together make each log duration normal.
  std::vector<double> best_log_durations_;
  double pooled_precision_ = 0;
  Springs springs_;
  JointDraw draw_;
  std::vector<AgeGrid> grids_;
  std::vector<double> scratch_;
};

}  // namespace stemcrown
