#pragma once

// Internal to the approximation, and so free to use Eigen.

#include <Eigen/Core>

#include "stemcrown/likelihoods/hessian/fit.hpp"

namespace stemcrown {

/// The maximum of a partition's likelihood times the priors of its model's parameters.
struct ModelMode {
  SubstitutionParameters parameters;
  /// By node of the whole tree, with the root's two branches apart. Only the sums along the block's
  /// branches matter.
  std::vector<double> lengths;
  bool converged = false;
  /// Whether the priors matter so little that the maximum of the likelihood serves for it.
  bool is_maximum = false;
};

/// Goes on from the maximum of the likelihood.
ModelMode fit_mode(const SitePatterns& patterns, const SubstitutionSpec& spec,
                   const PartitionFit& from, const Pulse& pulse);

/// The same with the lengths held at those of `start`.
ModelMode fit_mode_at(const SitePatterns& patterns, const SubstitutionSpec& spec,
                      const ModelMode& start, const Pulse& pulse);

/// The log-likelihood's derivatives in the branches of the patterns' block.
std::vector<double> length_gradient(const SitePatterns& patterns, const ModelMode& at);

/// Fits the lengths to some of the partition's patterns, with the model held at the mode.
PartitionFit fit_lengths(const SitePatterns& patterns, const ModelMode& mode,
                         std::span<const std::string> tip_names, const Pulse& pulse);

/// At such a fit, the derivatives that LengthInformation::free_model() takes.
Eigen::MatrixXd model_rows(const SitePatterns& patterns, const SubstitutionSpec& spec,
                           const PartitionFit& fit);

}  // namespace stemcrown
