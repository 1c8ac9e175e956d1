#pragma once

#include <string>
#include <vector>

#include "stemcrown/likelihoods/hessian/fit.hpp"
#include "stemcrown/likelihoods/hessian/quadratic_likelihood.hpp"

namespace stemcrown {

struct CheckedApproximation {
  /// Without surfaces if the partition needs its exact likelihood.
  Approximation approximation;
  double exact_sites = 0;
  /// The names of the branches that the whole partition informs too poorly for a quadratic.
  std::vector<std::string> poorly_informed;
};

/// The log-likelihood is a sum over sites. Those that suit a quadratic get one, in which each
/// branch has its true shape, and the others are evaluated exactly. `fit` is that of these
/// patterns. No random numbers are used.
CheckedApproximation make_checked_approximation(const SitePatterns& patterns,
                                                const SubstitutionSpec& spec,
                                                const PartitionFit& fit,
                                                std::span<const std::string> tip_names);

}  // namespace stemcrown
