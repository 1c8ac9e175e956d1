#pragma once

#include "stemcrown/likelihoods/parsimony.hpp"
#include "stemcrown/moves/common.hpp"

namespace stemcrown::moves {

/// Of all partitions, with every site weighing the same.
inline Parsimony parsimony_of(const DatingModel& dating) {
  std::vector<const SitePatterns*> data;
  data.reserve(dating.partitions.size());
  for (const PartitionLikelihood* partition : dating.partitions)
    data.push_back(partition->patterns());
  return {data, dating.prior->calibrated().tree()};
}

/// The highest node above which v can be joined, once it is pruned, without breaking a kept clade.
/// kNoNode if it has no other place than its own.
inline int top_of_region(const Tree& tree, const KeptClades& clades, int v) {
  const int crown = clades.crown_above(tree, v);
  if (crown != tree.parent(v)) return crown;
  const int sibling = tree.sibling(v);
  return tree.is_tip(sibling) || clades.is_crown(sibling) ? kNoNode : sibling;
}

/// Joins v to the branch above `target`, at this age. `parents` is scratch space.
inline void write_regraft(const TimeTree& dated, State& state, int v, int target, double age,
                          std::vector<int>& parents) {
  const int old_joint = dated.tree().parent(v);
  const int joint = regraft(dated.tree(), v, target, parents);
  dated.set_parents(state, parents);
  if (joint != old_joint) state.set(dated.ages(), old_joint, dated.age(state, joint));
  state.set(dated.ages(), joint, age);
}

}  // namespace stemcrown::moves
