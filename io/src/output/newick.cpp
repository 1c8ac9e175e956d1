#include "stemcrown/io/output/newick.hpp"

#include <cassert>

#include "output/fields.hpp"
#include "output/nested_text.hpp"

namespace stemcrown {

std::string to_newick(const Tree& tree, std::span<const std::string> tip_names,
                      std::span<const double> lengths) {
  assert(std::ssize(tip_names) == tree.tip_count());
  assert(lengths.empty() || std::ssize(lengths) == tree.node_count());
  std::string out;
  append_nested_text(out, tree, [&](int v) {
    if (tree.is_tip(v)) out += fields::quote_if_needed(tip_names[v]);
    if (lengths.empty() || v == tree.root()) return;
    out += ':';
    fields::append_exact(out, lengths[v]);
  });
  return out;
}

}  // namespace stemcrown
