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
};

/// Goes on from the maximum of the likelihood.
ModelMode fit_mode(const SitePatterns& patterns, const SubstitutionSpec& spec,
                   const PartitionFit& from);

/// The same with the lengths held at those of `start`.
ModelMode fit_mode_at(const SitePatterns& patterns, const SubstitutionSpec& spec,
                      const ModelMode& start);

/// The log-likelihood's derivatives in the branches of the patterns' block.
std::vector<double> length_gradient(const SitePatterns& patterns, const ModelMode& at);

struct LengthFit {
  PartitionFit fit;
  Eigen::MatrixXd model_rows;  ///< As LengthInformation::free_model() takes them.
};

/// Fits the lengths to some of the partition's patterns, with the model held at the mode.
LengthFit fit_lengths(const SitePatterns& patterns, const SubstitutionSpec& spec,
                      const ModelMode& mode, std::span<const std::string> tip_names);

}  // namespace stemcrown
