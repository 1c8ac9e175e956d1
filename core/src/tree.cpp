#include "stemcrown/core/tree.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "stemcrown/core/error.hpp"

namespace stemcrown {
namespace {

using Children = std::vector<std::array<int, 2>>;

Children children_of(std::span<const int> parents) {
  const int count = static_cast<int>(parents.size());
  Children children(count, {kNoNode, kNoNode});
  for (int v = 0; v < count; ++v) {
    const int p = parents[v];
    if (p == kNoNode) continue;
    if (p < 0 || p >= count) {
      throw InputError(fmt::format("the parent of node {} is {}, which is not a node", v, p));
    }
    if (children[p][1] != kNoNode) {
      throw InputError(fmt::format("node {} has more than two children", p));
    }
    children[p][children[p][0] == kNoNode ? 0 : 1] = v;
  }
  return children;
}

std::vector<int> postorder_of(const Children& children, int root) {
  std::vector<int> order;
  for (std::vector<int> open{root}; !open.empty();) {
    const int v = open.back();
    open.pop_back();
    order.push_back(v);
    if (children[v][0] == kNoNode) continue;
    if (children[v][1] == kNoNode) throw InputError(fmt::format("node {} has only one child", v));
    open.insert(open.end(), children[v].begin(), children[v].end());
  }
  std::reverse(order.begin(), order.end());
  return order;
}

}  // namespace

Tree::Tree(std::span<const int> parents, std::vector<int>* numbering) {
  if (parents.size() < 3 || parents.size() >= 2 * std::size_t{kMaxTips}) {
    throw InputError(fmt::format("a tree needs between 2 and {} tips", kMaxTips));
  }
  const Children children = children_of(parents);
  const auto top = std::find(parents.begin(), parents.end(), kNoNode);
  if (top == parents.end()) throw InputError("the tree has no root");
  const std::vector<int> order = postorder_of(children, static_cast<int>(top - parents.begin()));
  if (order.size() != parents.size()) throw InputError("some nodes do not descend from the root");

  nodes_.resize(order.size());
  std::vector<int> index(order.size());
  int next_tip = 0;
  int next_internal = tip_count();
  for (const int old : order) {
    if (children[old][0] == kNoNode) {
      nodes_[next_tip].first_tip = next_tip;
      index[old] = next_tip++;
      continue;
    }
    const int v = index[old] = next_internal++;
    const int a = index[children[old][0]];
    const int b = index[children[old][1]];
    nodes_[v] = {kNoNode, {a, b}, first_tip(a), tips_below(a) + tips_below(b)};
    nodes_[a].parent = nodes_[b].parent = v;
  }
  if (numbering != nullptr) *numbering = std::move(index);
}

int Tree::common_ancestor(int a, int b) const {
  // Both climb, so the cost is that of the shorter way up.
  for (int x = a, y = b;; x = parent(x), y = parent(y)) {
    if (contains(x, b)) return x;
    if (contains(y, a)) return y;
  }
}

std::vector<int> Tree::preorder() const {
  std::vector<int> order;
  order.reserve(nodes_.size());
  for (std::vector<int> open{root()}; !open.empty();) {
    const int v = open.back();
    open.pop_back();
    order.push_back(v);
    if (is_tip(v)) continue;
    const int smaller = tips_below(left(v)) <= tips_below(right(v)) ? left(v) : right(v);
    open.push_back(sibling(smaller));
    open.push_back(smaller);
  }
  return order;
}

std::vector<double> node_depths(const Tree& tree, std::span<const double> lengths) {
  std::vector<double> depths(tree.node_count());
  for (int v = tree.root() - 1; v >= 0; --v) depths[v] = depths[tree.parent(v)] + lengths[v];
  return depths;
}

}  // namespace stemcrown
