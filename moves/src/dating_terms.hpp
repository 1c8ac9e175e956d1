#pragma once

#include "prior_terms.hpp"
#include "stemcrown/core/branch_law.hpp"

namespace stemcrown::moves {

/// The tree prior, a relaxed clock and any likelihood of counts, as terms for a joint draw.
///
/// The lengths are held, so that other likelihoods do not change. Where a group's data are all
/// counts, its lengths give way instead. A node's Brownian log rate is held but for a tilt: it
/// falls by that part of the rise in its log age. The root's two branches each keep their length.
class DatingTerms final : public AgeTerms {
 public:
  /// The clock has variances().
  explicit DatingTerms(const DatingModel& dating);

  /// The factors that the terms stand for.
  std::vector<const Factor*> factors() const;
  const PriorTerms& prior() const { return prior_; }
  /// In the units of Move::work(), for the whole tree.
  double work() const;

  /// Takes what is held from the state, for the subtree of `top`.
  void read(const State& state, int top, double tilt, Rng& rng);
  /// Writes the ages that were drawn, and all that follows from them.
  void write(State& state, std::span<const double> ages, const JointDraw& draw);

  void weigh_node(int v, AgePoints& points) const override;
  void weigh_branch(int v, const AgePairs& pairs, double* log_weights) const override;

 private:
  struct Group {
    std::vector<const PartitionLikelihood*> counted{};  // None, unless all its partitions are.
    std::vector<double> node_rates{};
    double log_root_ratio = 0;  // Of the length of the root's left branch to that of its right.
  };

  template <typename Visit>
  void each_branch(const Visit& visit) const;
  void read_group(const State& state, int g, Rng& rng);
  double tilt_of(int v) const;
  BranchLaw& law(int v, int g) { return laws_[v * groups_.size() + g]; }

  DatingModel dating_;
  PriorTerms prior_;
  const RelaxedClock& clock_;
  std::vector<Group> groups_;
  std::vector<BranchLaw> laws_;  // By node, and then by group.
  bool merges_ = false;          // Whether the first law of each branch stands for them all.
  int top_ = 0;
  double tilt_ = 0;
  std::vector<std::pair<const Density*, double>> mean_rates_;
};

}  // namespace stemcrown::moves
