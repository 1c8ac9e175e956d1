#pragma once

#include <array>
#include <string>
#include <vector>

#include "stemcrown/analysis/config.hpp"
#include "stemcrown/core/calibration.hpp"
#include "stemcrown/core/error.hpp"
#include "stemcrown/io/name_index.hpp"
#include "stemcrown/io/rooted_tree.hpp"

namespace stemcrown {

struct TreeText {
  std::string text;
  std::string source;
};

/// The config's `tree`, from its file if it names one.
TreeText tree_text(Config& config);

/// The tree of a config, with a distinct name for every internal node.
class TreeInput {
 public:
  TreeInput(Config& config, bool resolve_polytomies);
  explicit TreeInput(NamedTree named);

  const Tree& tree() const { return named_.tree; }
  const NamedTree& named() const { return named_; }
  std::span<const std::string> tip_names() const {
    return std::span(named_.names).first(tree().tip_count());
  }
  const NameIndex& tips() const { return tips_; }
  /// Two tips whose common ancestor is the internal node v.
  std::array<std::string, 2> taxa(int v) const;
  /// The common ancestor of a list of tips.
  int find_clade(const Settings& taxa, Context& context) const;
  /// A tip's name; or a node's label, "root", or its two taxa.
  std::string default_name(int v) const;

  /// Those of the tree's labels and of the config. Faulty ones are left out and go to `problems`.
  std::vector<Calibration> read_calibrations(Config& config, Problems& problems) const;
  /// Per node: a calibration's name, or else the node's label, "root", or its two taxa.
  std::vector<std::string> node_names(const std::vector<Calibration>& calibrations) const;

 private:
  int find_node(const Settings& calibration, Context& context) const;

  NamedTree named_;
  NameIndex tips_;
};

}  // namespace stemcrown
