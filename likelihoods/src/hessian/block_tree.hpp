#pragma once

#include <vector>

#include "stemcrown/likelihoods/sequence/site_patterns.hpp"

namespace stemcrown {

/// The unrooted tree of the tips that have data, numbered as in BranchHessian. The order is the
/// one that MCMCtree derives from the same rooted tree.
struct BlockTree {
  /// At least three tips have data.
  explicit BlockTree(const SitePatterns& patterns);

  int branch_count() const { return static_cast<int>(parents.size()) - 1; }

  std::vector<int> parents;
  std::vector<int> tips;   ///< Per node, the tip of the whole tree; -1 for internal nodes.
  std::vector<int> nodes;  ///< Per node, that of the whole tree.
};

}  // namespace stemcrown
