#pragma once

// Sequences cannot tell where the root lies, so to them its two branches are one:
//
//         root
//      a /    \ b        is        left ---- a + b ---- right
//     left    right
//
// In an array of *joined* lengths, both children of the root hold a + b.

#include <span>

#include "stemcrown/core/tree.hpp"

namespace stemcrown {

/// The other node that holds the branch above v: the sibling of a child of the root, and otherwise
/// v itself.
inline int branch_twin(const Tree& tree, int v) {
  return tree.parent(v) == tree.root() ? tree.sibling(v) : v;
}

/// Whether v holds the root's branch for the second time. A sum over branches skips it.
inline bool repeats_root_branch(const Tree& tree, int v) { return v == tree.right(tree.root()); }

inline void set_joined_length(const Tree& tree, std::span<double> joined, int v, double length) {
  joined[v] = joined[branch_twin(tree, v)] = length;
}

inline void join_root_branches(const Tree& tree, std::span<double> lengths) {
  const auto [left, right] = tree.children(tree.root());
  set_joined_length(tree, lengths, left, lengths[left] + lengths[right]);
}

/// Undoes that, with the whole branch on the left.
inline void part_root_branches(const Tree& tree, std::span<double> joined) {
  joined[tree.right(tree.root())] = 0;
}

}  // namespace stemcrown
