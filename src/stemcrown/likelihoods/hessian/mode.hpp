#pragma once

// Internal to the approximation, and so free to use Eigen.

#include <Eigen/Core>

#include "stemcrown/likelihoods/hessian/fit.hpp"

namespace stemcrown {

/// The maximum of a partition's likelihood times the priors of its model's parameters.
struct ModelMode {
  SubstitutionParameters parameters;
  /// By node of the whole tree. Each branch of the block is held by its lowest node.
  std::vector<double> lengths;
  bool converged = false;
};

/// Goes on from the maximum of the likelihood.
ModelMode fit_mode(const SitePatterns& patterns, const SubstitutionSpec& spec,
                   const PartitionFit& from);

struct LengthFit {
  PartitionFit fit;
  Eigen::MatrixXd model_rows;  ///< As LengthInformation::free_model() takes them.
};

/// Fits the lengths to some of the partition's patterns, with the model held at the mode.
LengthFit fit_lengths(const SitePatterns& patterns, const SubstitutionSpec& spec,
                      const ModelMode& mode, std::span<const std::string> tip_names);

}  // namespace stemcrown
