#pragma once

#include "stemcrown/core/branch_law.hpp"

namespace stemcrown {

/// The joint draw's arithmetic, for the processor's best instructions. All weights stay in logs, so
/// the current ages never get a weight of zero, however far out in a tail they lie.
struct JointKernel {
  /// Adds the weight of the branch above v between the points that have the same index.
  void (*weigh_pairs)(const AgeTerms& terms, int v, const AgePoints& parent, const AgePoints& child,
                      AgePoints::Row& log_weights);
  /// Adds to each of the parent's weights the sum over the child's points.
  void (*sum_over_child)(const AgeTerms& terms, int v, AgePoints& parent, const AgePoints& child);
  /// The index at which the weights add up to this part of their sum.
  int (*pick)(const AgePoints::Row& log_weights, double part);
  decltype(stemcrown::weigh_laws)* weigh_laws;
  decltype(stemcrown::weigh_count)* weigh_count;
  decltype(stemcrown::weigh_dispersion)* weigh_dispersion;
};

const JointKernel& joint_kernel();

}  // namespace stemcrown
