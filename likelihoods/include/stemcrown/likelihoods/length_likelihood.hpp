#pragma once

#include <memory>
#include <string>
#include <vector>

#include "stemcrown/core/tree.hpp"
#include "stemcrown/mcmc/model.hpp"

namespace stemcrown {

/// Branch lengths that were estimated from so many sites, as data. A branch of the unrooted tree
/// that was given as b adds sites (b log x - x) to the log-likelihood at the length x.
struct ObservedLengths {
  double sites = 0;
  /// By node, the observed branch that its own is part of. Where tips are missing, several make up
  /// one. It is -1 for those that lead to no data, for the root, and for the root's right child.
  std::vector<int> branch_of;
  std::vector<double> lengths;  ///< By observed branch.
  std::vector<bool> has_data;   ///< By node: whether any tip at or below it was observed.
  /// By observed branch, or empty: a factor on its sites.
  std::vector<double> weights{};

  double weight(std::size_t branch) const { return weights.empty() ? 1 : weights[branch]; }
  /// At joined lengths, one per node.
  double log_likelihood(std::span<const double> at) const;
};

void add_length_partition(Model& model, const std::string& name, int index,
                          const std::shared_ptr<const ObservedLengths>& observed);

}  // namespace stemcrown
