#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace stemcrown::reading {

/// One entry of a comment such as [&height=1.5,label="Apes"] or [&&NHX:S=human:B=100].
struct Annotation {
  std::string_view name;   ///< As written; empty for an entry without '='.
  std::string key;         ///< The name's letters and digits, in upper case.
  std::string_view value;  ///< Without its quotes.
};

/// The entries of what one node's brackets hold, as views of it.
std::vector<Annotation> split_annotations(std::string_view comments);

}  // namespace stemcrown::reading
