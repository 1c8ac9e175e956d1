#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "stemcrown/io/text_file.hpp"

namespace stemcrown {

/// The most nodes that parse_trees keeps, over all trees of a file.
inline constexpr std::size_t kMaxParsedNodes = 20'000'000;

/// A tree as written, with nodes of any degree. Nodes are in preorder, so the top is node 0 and a
/// parent comes before its children. root_tree (rooted_tree.hpp) makes a Tree of it.
struct ParsedTree {
  /// Text at a node besides its label, where MCMCtree also looks for calibrations: a further
  /// word, such as #1, or a bracket comment that does not start with '&'.
  struct Mark {
    int node;
    std::string text;
    TextPosition position;
  };

  std::string source;
  std::vector<int> parents;         ///< kNoNode for the top.
  std::vector<std::string> labels;  ///< Valid UTF-8, unquoted and translated; may be empty.
  std::vector<std::optional<double>> lengths;  ///< Finite.
  std::vector<std::string> comments;           ///< What the brackets hold, joined by spaces.
  std::vector<TextPosition> positions;         ///< Of the label, or of where it would be.
  std::vector<Mark> marks;
  std::vector<std::string> notes;  ///< For the user.
  bool marked_unrooted = false;

  int node_count() const { return static_cast<int>(parents.size()); }
  bool is_tip(int v) const { return v + 1 == node_count() || parents[v + 1] != v; }
  std::string place(int v) const { return describe_place(source, positions[v]); }
};

/// Every tree of a Newick or NEXUS text; at least one. `source` names the text in messages.
std::vector<ParsedTree> parse_trees(std::string_view text, const std::string& source);

struct ChosenTree {
  ParsedTree tree;
  int tree_count = 0;  ///< Of the whole text.
};

/// The tree with the given index, counted from 0. The others are checked but not kept.
ChosenTree parse_one_tree(std::string_view text, const std::string& source, int index = 0);

}  // namespace stemcrown
