#pragma once

#include "stemcrown/traits/family.hpp"

namespace stemcrown::traits {

/// Whether every model of `inner` is one of `outer`, or a limit of them. Only then does their
/// likelihood ratio have a chi-square p-value. In doubt it is false.
bool is_nested(const Family& inner, const Family& outer, int node_count);

}  // namespace stemcrown::traits
