#pragma once

#include "stemcrown/traits/family.hpp"

namespace stemcrown::traits {

/// Whether every model of `inner` is one of `outer`, or a limit of them. Only then does their
/// likelihood ratio have a p-value. In doubt it is false.
bool is_nested(const Family& inner, const Family& outer, int node_count);

/// For each regime of `fine`, the one of `coarse` that it lies within. Empty unless each has one.
std::vector<int> enclosing_regimes(const Painting& fine, const Painting& coarse, int node_count);

/// A model of `inner` as one of `outer`, in which that is nested, for a search to start from.
Model as_start(const Model& model, const Family& inner, const Family& outer,
               const Phylogeny& phylogeny);

}  // namespace stemcrown::traits
