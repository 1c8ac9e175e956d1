#pragma once

#include <vector>

#include "hessian/block_tree.hpp"

namespace stemcrown {

// A site *covers* an internal node if it has letters on all three sides of it. Only such sites
// tell where the node lies; the others know at most the sum of two of its branches.

/// For each node of the block, the number of sites that cover it; infinity at tips.
std::vector<double> node_coverage(const SitePatterns& patterns, const BlockTree& tree);

/// The indices of the patterns in up to four groups. In each, either every site covers the node or
/// the node is absent, because one of its sides has no letters at all.
std::vector<std::vector<int>> group_by_coverage(const SitePatterns& patterns, const BlockTree& tree,
                                                int node);

}  // namespace stemcrown
