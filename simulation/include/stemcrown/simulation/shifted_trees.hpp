#pragma once

#include <memory>

#include "stemcrown/core/pulse.hpp"
#include "stemcrown/simulation/trees.hpp"

namespace stemcrown {

/// How to grow a tree under any process, given that it leaves at least two tips.
struct TreeRecipe {
  /// At `age`, one lineage is picked at random from those that leave sampled descendants, of which
  /// there must be two. Its descendants are grown again under `process`, given that some survive;
  /// or are left as they are if that is null.
  struct Change {
    double age;
    std::shared_ptr<const Diversification> process;
  };

  std::shared_ptr<const Diversification> process;
  double start = 1;
  bool from_root = false;  ///< Whether `start` is the root's age, or that of a single lineage.
  std::optional<int> tips{};
  /// Trees with other numbers of tips, before any shift, are discarded.
  int min_tips = 2;
  int max_tips = kMaxTips;
  std::vector<Change> shifts{};
};

struct ShiftedTree {
  DatedTree dated;
  std::vector<int> shifted;  ///< For each shift, the node below it.
};

/// Throws InputError if the process hardly ever gives such a tree.
ShiftedTree simulate_tree(const TreeRecipe& recipe, Rng& rng, const Pulse& pulse = {});

/// A random tree with the same node ages. Under any process that treats all lineages alike, that is
/// the distribution of the tree given those ages. `image`, if given, receives the new node of each.
DatedTree reshuffle_tree(std::span<const double> internal_ages, Rng& rng,
                         std::vector<int>* image = nullptr);

}  // namespace stemcrown
