#pragma once

#include <span>
#include <string>
#include <vector>

#include "stemcrown/core/branch_hessian.hpp"
#include "stemcrown/core/pulse.hpp"
#include "stemcrown/likelihoods/substitution_spec.hpp"

namespace stemcrown {

/// A partition at the maximum of its likelihood.
struct PartitionFit {
  /// Of the tips that have data, in the order that MCMCtree expects for the same rooted tree.
  BranchHessian block;
  std::vector<int> tip_of_node;  ///< As QuadraticSurface takes it.
  SubstitutionParameters parameters;
  double log_likelihood = 0;
  int iterations = 0;
  bool converged = false;
  /// Whether a parameter of the model ran to an end of its range. An end that is just a simpler
  /// model, such as equal rates among sites, does not count.
  bool degenerate = false;
};

/// Fits the branch lengths and the model's free parameters, whose priors play no part. Between 3
/// and kMaxHessianTips tips have data. Throws InputError, naming `place`, if the model's fixed
/// parameters make the data impossible.
PartitionFit fit_partition(const SitePatterns& patterns, const SubstitutionSpec& spec,
                           std::span<const std::string> tip_names, const std::string& place,
                           const Pulse& pulse = {});

}  // namespace stemcrown
