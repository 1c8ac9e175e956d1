#pragma once

#include "branch_evidence.hpp"
#include "hamiltonian/tree_point.hpp"

namespace stemcrown::moves {

/// A normal approximation of the posterior, as a recipe from the root down: where each node lies,
/// given its parent and all the data below it. It shapes proposals and never the posterior.
///
/// It is a view of size() numbers, which a move keeps in its memory.
class TreeGuide {
 public:
  TreeGuide(const DatingModel& dating, const State& state);

  std::size_t size() const { return starts_.back(); }
  void attach(std::span<double> numbers) { numbers_ = numbers.data(); }
  const Movables& movables() const { return movables_; }
  double floor(int v) const { return floors_[v]; }

  /// Each adds to an average, in which it has this weight.
  void observe_point(std::span<const double> point, double weight);
  void observe_data(State& state, double weight);
  /// Works out the recipe from those averages.
  void fit(const Diversification& process);

  TreePoint mean() const { return {tree_, movables_, {numbers_, starts_[kAgeVariances]}}; }
  /// Of the log age.
  double age_variance(int v) const { return part(kAgeVariances)[v]; }
  BranchEvidence evidence(int group, int v) const {
    const double* at = part(kEvidence) + 2 * (group * tree_.node_count() + v);
    return {at[0], at[1]};
  }
  /// The same evidence as a count: the events and then the sites, by group and then by node.
  const double* counts() const { return part(kCounts); }

  /// The gap of v is knee softplus(x). This x has an sd, and a mean that is linear in the parent's
  /// log age and log rates. Below the knee the branch holds the node, to within a factor of its
  /// duration; above it the subtree does, to within a factor of its age.
  enum AgeRule { kKnee, kAgeSd, kAgeConstant, kOnParentAge, kOnParentRates };
  double* age_rule(int v) const { return part(kAgeRules) + (tree_.root() - v) * age_width_; }
  /// The data at and below v give the step s from its parent's log rate the log-likelihood
  /// pull s - precision s^2 / 2. The pull is linear in the log age and the log duration of v, its
  /// parent's log rates and then its earlier steps.
  enum RateRule { kPrecision, kPullConstant, kOnAge, kOnDuration, kOnRates };
  double* rate_rule(int v, int rate) const {
    return part(kRateRules) + ((tree_.root() - v) * movables_.rates + rate) * rate_width_;
  }
  /// Stands for the variance of the root's step, which starts from 0.
  static constexpr double kRootVariance = 1e6;

 private:
  class Fitter;
  enum Part { kMeans, kAgeVariances, kEvidence, kCounts, kAgeRules, kRateRules, kParts };

  double* part(Part which) const { return numbers_ + starts_[which]; }
  void blend(Part which, std::span<const double> values, double weight);

  DatingModel dating_;
  const Tree& tree_;
  Movables movables_;
  std::vector<double> floors_;
  std::vector<double> calibration_precisions_;  // Of each log age.
  std::size_t age_width_;
  std::size_t rate_width_;
  std::array<std::size_t, kParts + 1> starts_{};
  double* numbers_ = nullptr;
};

}  // namespace stemcrown::moves
