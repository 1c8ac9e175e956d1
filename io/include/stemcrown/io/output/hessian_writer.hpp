#pragma once

#include <string>

#include "stemcrown/core/branch_hessian.hpp"

namespace stemcrown {

/// Adds one block of an in.BV file. Its names and numbers read back exactly.
void append_hessian(std::string& out, const BranchHessian& block);

}  // namespace stemcrown
