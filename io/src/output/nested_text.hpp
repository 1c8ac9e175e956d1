#pragma once

#include <string>

#include "stemcrown/core/tree.hpp"

namespace stemcrown {

/// Adds Newick's parentheses and commas to `out`, and calls `label(v)` where the text of each node
/// belongs. Ends with ";\n".
template <typename Label>
void append_nested_text(std::string& out, const Tree& tree, const Label& label) {
  for (int v = tree.root();; v = tree.sibling(v)) {
    for (; !tree.is_tip(v); v = tree.left(v)) out += '(';
    label(v);
    while (v == tree.right(tree.parent(v))) {
      v = tree.parent(v);
      out += ')';
      label(v);
      if (v == tree.root()) {
        out += ";\n";
        return;
      }
    }
    out += ',';
  }
}

}  // namespace stemcrown
