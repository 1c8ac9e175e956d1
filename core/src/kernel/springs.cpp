#include "kernel/springs.hpp"

namespace stemcrown {

// A branch's log duration changes by (1 + lever) x_parent - lever x_child. Gaussian elimination
// goes up the tree, and the solution down.
void Springs::fit(std::span<const double> log_lengths, double precision, double free_share) {
  constexpr double kOfTreePrior = 0.25;  // What it does to each log age, roughly.
  constexpr double kOfFixedAge = 1e12;
  constexpr double kLongestLever = 1e6;
  const Tree& tree = terms_.tree;
  const auto ground = [&](int v) {
    return std::min(kOfTreePrior + terms_.precisions[v], kOfFixedAge);
  };
  for (int v = tree.tip_count(); v <= tree.root(); ++v) {
    Node& node = nodes_[v] = {0, 0, ground(v), 0, ground(v), 0, 0};
    for (const int below : tree.children(v)) {
      Node& child = nodes_[below];
      const double length = std::exp(log_lengths[below]);
      node.height += (child.height + length) * tree.tips_below(below) / tree.tips_below(v);
      child.lever = std::fmin(child.height / length, kLongestLever);
      const double own = precision * square(child.lever);
      const double give = tree.is_tip(below) ? 0 : 1 / (child.precision + own);
      const double spring = tree.is_tip(below) ? precision : precision * child.precision * give;
      const double top = 1 + child.lever;
      node.precision += spring * square(top);
      node.pull += top * (precision * child.lever * child.pull * give - spring * free_share);
      node.local_precision += precision * square(top);
      child.local_precision += own;
    }
  }
  rise_precision_ = 0;
  for (int v = tree.root(); v >= 0; --v) {
    Node& node = nodes_[v];
    const bool is_root = v == tree.root();
    const Node above = is_root ? Node() : nodes_[tree.parent(v)];
    const double top = 1 + node.lever;
    if (!tree.is_tip(v)) {
      const double give = 1 / (node.precision + precision * square(node.lever));
      const double tie = precision * node.lever * give;
      node.variance = give + square(tie * top) * above.variance;
      if (!terms_.is_fixed(v))
        node.response = node.pull * give + tie * (top * above.response + free_share);
      rise_precision_ += ground(v) * square(node.response);
    }
    if (is_root) continue;
    const double stretch = top * above.response - node.lever * node.response;
    rise_precision_ +=
        precision * (free_share * square(stretch + 1) + (1 - free_share) * square(stretch));
  }
}

}  // namespace stemcrown
