#pragma once

#include <span>
#include <vector>

#include "hessian/block_tree.hpp"
#include "stemcrown/core/pulse.hpp"
#include "stemcrown/likelihoods/sequence/substitution_model.hpp"

namespace stemcrown {

/// The second derivatives of the log-likelihood in the lengths of the block's branches, row by row.
std::vector<double> length_hessian(const SitePatterns& patterns, const BlockTree& tree,
                                   const SubstitutionParameters& parameters,
                                   std::span<const double> lengths, const Pulse& pulse = {});

}  // namespace stemcrown
