#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "stemcrown/core/tree.hpp"
#include "stemcrown/report/chart.hpp"

namespace stemcrown::report {

/// The part of a tree that fits a figure. Every other clade is folded into one row.
class TreeView {
 public:
  static constexpr int kLabelledRows = 120;

  /// Large clades are opened first, and those that hold a `wanted` node sooner.
  TreeView(const Tree& tree, std::span<const int> wanted, int most_rows = kLabelledRows);

  const Tree& tree() const { return tree_; }
  /// Whether the children of v are drawn.
  bool is_open(int v) const { return open_[v]; }
  bool shows(int v) const { return v == tree_.root() || open_[tree_.parent(v)]; }
  /// The nodes that are drawn, children first.
  const std::vector<int>& nodes() const { return nodes_; }
  bool is_whole() const { return std::ssize(nodes_) == tree_.node_count(); }

 private:
  const Tree& tree_;
  std::vector<bool> open_;
  std::vector<int> nodes_;
};

/// What is drawn on a tree.
struct TreeArt {
  struct Node {
    std::string tip;  ///< Under the pointer.
    double low = 0;   ///< The ends of a bar, if they differ.
    double high = 0;
    Curve density{};
    std::string colour = report::colour(0);
    std::string badge{};  ///< A few letters beside the node.
  };
  /// Bars beside the tips.
  struct Column {
    std::string name;
    std::vector<double> values;  ///< By tip; NaN if missing.
  };

  std::span<const std::string> tip_names;
  std::vector<double> ages;  ///< By node.
  std::string unit{};
  std::string axis = "Age";
  std::map<int, Node> nodes{};
  std::vector<std::string> branch_colours{};  ///< By node, or none.
  std::vector<std::pair<std::string, std::string>> legend{};
  std::vector<Column> columns{};
};

std::string draw_tree(const TreeView& view, const TreeArt& art);
/// The shape of a large tree, with thin lines and no names.
std::string draw_outline(const Tree& tree, const TreeArt& art);

}  // namespace stemcrown::report
