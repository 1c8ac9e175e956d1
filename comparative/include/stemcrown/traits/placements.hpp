#pragma once

#include "stemcrown/traits/model.hpp"

namespace stemcrown::traits {

/// The branches that data can tell apart: those of the tree of the measured tips, with its
/// polytomies. Its nodes come before their parents, and the last is the root.
struct MeasuredTree {
  /// `tips` are in increasing order, and there are at least two.
  MeasuredTree(const Phylogeny& phylogeny, std::span<const int> tips);

  int size() const { return static_cast<int>(parents.size()); }

  int tip_count;  ///< The first nodes, in the order given.
  std::vector<int> parents;
  std::vector<int> nodes;  ///< The same nodes in the phylogeny.
};

/// For 0 to `most` shifts, the number of ways in which they can group the tips.
std::vector<double> count_groupings(const MeasuredTree& tree, int most);

/// Whether each of these shifts, which are nodes of the tree, leaves a group of tips of its own,
/// and the root does too.
bool are_parsimonious(const MeasuredTree& tree, std::span<const int> shifts);

/// Sets of shifts that group the tips alike, so that no data can tell them apart.
struct Placements {
  double count = 0;
  std::vector<std::vector<int>> listed;
};

/// Shifts are nodes of the measured tree, and each must leave a group of its own.
Placements equivalent_placements(const MeasuredTree& tree, std::span<const int> shifts,
                                 int most_listed);

/// Regime i + 1 holds from the branch above node shifts[i] of the phylogeny.
std::vector<int> regimes_below(const Tree& tree, std::span<const int> shifts);

}  // namespace stemcrown::traits
