#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "stemcrown/core/branch_hessian.hpp"

namespace stemcrown {

/// The blocks of an in.BV file, as MCMCtree and IQ-TREE write it; at least one. `source` names the
/// text in messages.
std::vector<BranchHessian> parse_hessians(std::string_view text, const std::string& source);

}  // namespace stemcrown
