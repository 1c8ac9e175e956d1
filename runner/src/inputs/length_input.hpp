#pragma once

#include "inputs/tree_input.hpp"
#include "stemcrown/likelihoods/length_likelihood.hpp"

namespace stemcrown {

/// The tree at the `lengths` of an entry of `data`, which has been validated.
ParsedTree read_length_tree(const Settings& entry, Context& context);

/// Its branches, matched to those of the tree to be dated by the tips on either side. It may be
/// rooted anywhere, lack some tips, and have polytomies, which stand for branches of length 0.
ObservedLengths match_lengths(const ParsedTree& given, const Settings& entry,
                              const TreeInput& input, Context& context);

/// The branches that data at only some tips can tell apart, with lengths of 0 and one site.
ObservedLengths observable_branches(const Tree& tree, const std::function<bool(int)>& has_data);

}  // namespace stemcrown
