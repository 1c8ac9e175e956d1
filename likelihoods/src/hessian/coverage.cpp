#include "hessian/coverage.hpp"

#include <array>

#include "stemcrown/core/numeric.hpp"

namespace stemcrown {
namespace {

// How many tips have a letter in one pattern, on each side of each node.
class LetterCounts {
 public:
  LetterCounts(const SitePatterns& patterns, const BlockTree& tree)
      : patterns_(patterns), tree_(tree), second_child_(tree.parents.size()) {
    for (int v = tree.branch_count(); v > 0; --v) {
      if (v != tree.parents[v] + 1) second_child_[tree.parents[v]] = v;
    }
  }

  void load(int pattern) {
    below_.assign(tree_.parents.size(), 0);
    for (int v = tree_.branch_count(); v > 0; --v) {
      if (tree_.tips[v] >= 0) below_[v] = patterns_.codes(tree_.tips[v])[pattern] == 0 ? 0 : 1;
      below_[tree_.parents[v]] += below_[v];
    }
  }

  std::array<int, 3> sides(int v) const {
    const int first = below_[v + 1];
    const int second = below_[second_child_[v]];
    return {first, second, below_[0] - first - second};
  }

 private:
  const SitePatterns& patterns_;
  const BlockTree& tree_;
  std::vector<int> second_child_;
  std::vector<int> below_;
};

}  // namespace

std::vector<double> node_coverage(const SitePatterns& patterns, const BlockTree& tree) {
  std::vector<double> sites;
  sites.reserve(tree.tips.size());
  for (const int tip : tree.tips) sites.push_back(tip < 0 ? 0 : kInfinity);
  LetterCounts counts(patterns, tree);
  for (int k = 0; k < patterns.pattern_count(); ++k) {
    counts.load(k);
    for (int v = 0; v <= tree.branch_count(); ++v) {
      if (tree.tips[v] < 0 && std::ranges::min(counts.sides(v)) > 0)
        sites[v] += patterns.weights()[k];
    }
  }
  return sites;
}

std::vector<std::vector<int>> group_by_coverage(const SitePatterns& patterns, const BlockTree& tree,
                                                int node) {
  std::vector<std::array<int, 3>> sides;
  std::array<double, 3> gaps{};
  LetterCounts counts(patterns, tree);
  for (int k = 0; k < patterns.pattern_count(); ++k) {
    counts.load(k);
    sides.push_back(counts.sides(node));
    for (int side = 0; side < 3; ++side)
      gaps[side] += sides[k][side] == 0 ? patterns.weights()[k] : 0;
  }
  // A site with two empty sides joins the larger group.
  std::array order{0, 1, 2};
  std::ranges::stable_sort(order, std::greater(), [&](int side) { return gaps[side]; });
  std::vector<std::vector<int>> groups(order.size() + 1);
  for (int k = 0; k < patterns.pattern_count(); ++k) {
    const auto* empty = std::ranges::find(order, 0, [&](int side) { return sides[k][side]; });
    groups[empty - order.begin()].push_back(k);
  }
  std::erase(groups, std::vector<int>());
  return groups;
}

}  // namespace stemcrown
