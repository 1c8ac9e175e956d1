#pragma once

#include <vector>

#include "stemcrown/core/calibrated_tree.hpp"
#include "stemcrown/core/dating_prior.hpp"

namespace stemcrown {

/// How a caller's numbers for the nodes match those of a Tree.
struct Numbering {
  explicit Numbering(std::vector<int> numbers);

  /// The tree's number for a node of the caller's. Throws InputError unless it is internal, with a
  /// message that begins with `what`.
  int internal(int node, const char* what) const;
  /// Throws InputError unless there are as many of `what` as nodes.
  void check_size(std::size_t size, const char* what) const;

  std::vector<int> in_tree;    ///< By the caller's number.
  std::vector<int> of_caller;  ///< By the tree's.
};

struct DatingPrior::Topology {
  CalibratedTree calibrated;
  Numbering numbering;
};

}  // namespace stemcrown
