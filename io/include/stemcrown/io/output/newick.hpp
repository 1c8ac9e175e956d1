#pragma once

#include <span>
#include <string>

#include "stemcrown/core/tree.hpp"

namespace stemcrown {

/// One line, ending in ";\n". `lengths` has one entry per node, or is empty; the root's is not
/// written. Names are quoted where they need it, and both they and the lengths read back exactly.
std::string to_newick(const Tree& tree, std::span<const std::string> tip_names,
                      std::span<const double> lengths);

}  // namespace stemcrown
