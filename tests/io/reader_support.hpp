#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "stemcrown/core/error.hpp"
#include "stemcrown/io/alignment_reader.hpp"
#include "stemcrown/io/rooted_tree.hpp"

namespace stemcrown::test {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using testing::StartsWith;

/// The message of the InputError that `action` throws.
template <typename Action>
std::string refusal(Action action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "(accepted)";
}

inline NamedTree rooted(std::string_view text, const RootingOptions& options = {}) {
  return root_tree(parse_one_tree(text, "t").tree, options);
}

inline std::string tree_refusal(std::string_view text, const RootingOptions& options = {}) {
  return refusal([&] { rooted(text, options); });
}

inline std::string alignment_refusal(std::string_view text) {
  return refusal([&] { parse_alignments(text, "a"); });
}

inline std::vector<std::string> tip_names(const NamedTree& named) {
  return {named.names.begin(), named.names.begin() + named.tree.tip_count()};
}

/// The names of the tips below v, sorted and run together.
inline std::string clade(const NamedTree& named, int v) {
  const auto first = named.names.begin() + named.tree.first_tip(v);
  std::string joined;
  for (const auto& name : std::set(first, first + named.tree.tips_below(v))) joined += name;
  return joined;
}

/// "CLADE=LABEL" for every internal node.
inline std::set<std::string> labelled_clades(const NamedTree& named) {
  std::set<std::string> clades;
  for (int v = named.tree.tip_count(); v < named.tree.node_count(); ++v) {
    clades.insert(clade(named, v) + "=" + named.names[v]);
  }
  return clades;
}

/// "NAME=LETTERS" for every sequence.
inline std::vector<std::string> named_rows(const Alignment& alignment) {
  std::vector<std::string> rows(alignment.rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i] = alignment.names[i] + "=" + alignment.rows[i];
  }
  return rows;
}

inline std::vector<std::string> named_rows(std::string_view text) {
  return named_rows(parse_alignments(text, "a").blocks.front());
}

}  // namespace stemcrown::test
