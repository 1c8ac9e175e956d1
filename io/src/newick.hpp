#pragma once

#include <functional>
#include <string_view>

#include "stemcrown/io/scanner.hpp"
#include "stemcrown/io/tree_reader.hpp"

namespace stemcrown::reading {

using TreeSink = std::function<void(ParsedTree&&)>;

/// One tree, from its '(' to its ';'. `prefix` is the filler before it, which may hold [&U].
ParsedTree read_newick(Scanner& in, std::string_view prefix);

/// Every tree of a text that is not NEXUS.
void read_newick_file(Scanner& in, const TreeSink& sink);

/// `label` without the marks, such as #1 and $2, that PAML allows at either end.
std::string_view without_branch_marks(std::string_view label);

}  // namespace stemcrown::reading
