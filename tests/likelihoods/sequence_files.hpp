#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "stemcrown/io/alignment_reader.hpp"
#include "stemcrown/io/name_index.hpp"
#include "stemcrown/io/rooted_tree.hpp"
#include "stemcrown/likelihoods/sequence/site_patterns.hpp"

namespace stemcrown::test {

inline NamedTree read_tree(const std::filesystem::path& path) {
  return root_tree(parse_one_tree(read_text(path), path).tree, {{}, true});
}

/// The first alignment of a file, on the tips of the same names.
inline std::shared_ptr<const SitePatterns> read_patterns(const NamedTree& named,
                                                         const std::filesystem::path& path) {
  const Alignment alignment = parse_alignments(read_text(path), path).blocks[0];
  const NameIndex index(alignment.names);
  std::vector<int> rows(named.tree.tip_count());
  for (std::size_t tip = 0; tip < rows.size(); ++tip) {
    rows[tip] = index.find(named.names[tip]).value_or(-1);
  }
  return std::make_shared<const SitePatterns>(named.tree, alignment, rows);
}

}  // namespace stemcrown::test
