#include "hessian/block_tree.hpp"

#include <cassert>
#include <utility>

namespace stemcrown {

BlockTree::BlockTree(const SitePatterns& patterns) : parents{kNoNode}, tips{-1} {
  const Tree& tree = patterns.tree();
  // The first node at or below v that is a tip or has data on both sides.
  const auto kept = [&](int v) {
    while (!tree.is_tip(v)) {
      const auto [left, right] = tree.children(v);
      if (patterns.has_data(left) && patterns.has_data(right)) break;
      v = patterns.has_data(left) ? left : right;
    }
    return v;
  };
  const int root = kept(tree.root());
  int top = kept(tree.left(root));
  int third = kept(tree.right(root));
  if (tree.is_tip(top)) std::swap(top, third);
  assert(!tree.is_tip(top));
  nodes.push_back(top);

  std::vector<std::pair<int, int>> waiting{{third, 0}, {tree.right(top), 0}, {tree.left(top), 0}};
  while (!waiting.empty()) {
    const int v = kept(waiting.back().first);
    const int index = static_cast<int>(parents.size());
    parents.push_back(waiting.back().second);
    tips.push_back(tree.is_tip(v) ? v : -1);
    nodes.push_back(v);
    waiting.pop_back();
    if (tree.is_tip(v)) continue;
    waiting.emplace_back(tree.right(v), index);
    waiting.emplace_back(tree.left(v), index);
  }
}

}  // namespace stemcrown
