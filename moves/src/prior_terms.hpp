#pragma once

#include "stemcrown/core/joint_draw.hpp"
#include "stemcrown/moves/common.hpp"

namespace stemcrown::moves {

/// The tree prior, with any dispersion or form C, as terms for a joint draw.
class PriorTerms {
 public:
  explicit PriorTerms(const DatingModel& dating) : dating_(dating) {}

  /// The factors that the terms stand for.
  std::vector<const Factor*> factors() const;
  /// Whether a draw must leave the age of v as it is.
  bool holds(int v) const;
  /// In the units of Move::work(): these and the draw itself, for each tip.
  double work_per_tip() const { return dating_.dispersion == nullptr ? 450 : 750; }

  void read(const State& state, Rng& rng);
  void weigh_node(int v, AgePoints& points) const;
  /// Adds to the weights.
  void weigh_branch(int v, const AgePairs& pairs, double* log_weights) const;
  /// The nodes of sampled ancestors stay, and their branches get the duration that the clock gives
  /// them.
  void hold_ancestors(const State& state, std::span<double> ages, std::span<AgeGrid> grids) const;

 private:
  DatingModel dating_;
  const Diversification* process_ = nullptr;
  FormC::Intensities intensities_;
};

/// Takes one more value into a running mean and variance, with this weight.
/// The first has a weight of 1.
void learn_moments(std::span<double, 2> moments, double value, double weight);
/// The grid that suits those of a log age.
AgeGrid suited_grid(std::span<const double, 2> moments);

}  // namespace stemcrown::moves
