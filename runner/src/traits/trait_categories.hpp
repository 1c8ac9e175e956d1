#pragma once

#include <map>

#include "inputs/tree_input.hpp"

namespace stemcrown {

/// The category that each of `spellings` names, which is the commonest of those that differ from it
/// only in letter case, white space or zeros after a decimal point. Throws InputError where case
/// may carry meaning, as in the genotypes Aa and aa.
std::map<std::string, std::string> read_categories(const std::vector<std::string>& spellings,
                                                   const Settings& place, Context& context);

}  // namespace stemcrown
