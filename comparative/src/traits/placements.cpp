#include "stemcrown/traits/placements.hpp"

#include <algorithm>
#include <set>

namespace stemcrown::traits {
namespace {

// By the power of x, which counts groups. It is cut off at a fixed degree.
using Counts = std::vector<double>;

void add_product(Counts& sum, const Counts& a, const Counts& b) {
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; a[i] != 0 && i + j < sum.size(); ++j) sum[i + j] += a[i] * b[j];
  }
}

template <typename ParentOf>
std::vector<int> paint_from(int size, std::span<const int> shifts, const ParentOf& parent_of) {
  std::vector<int> regimes(size);
  for (int i = 0; i < std::ssize(shifts); ++i) regimes[shifts[i]] = i + 1;
  for (int v = size - 2; v >= 0; --v)
    regimes[v] = regimes[v] > 0 ? regimes[v] : regimes[parent_of(v)];
  return regimes;
}

// The least number of changes below a node, and in how many ways.
struct Cheapest {
  int changes = 0;
  double ways = 1;

  void offer(Cheapest other) {
    if (other.changes < changes) *this = {other.changes, 0};
    if (other.changes == changes) ways += other.ways;
  }
};

constexpr Cheapest kImpossible{1 << 20, 0};

}  // namespace

MeasuredTree::MeasuredTree(const Phylogeny& phylogeny, std::span<const int> tips)
    : tip_count(static_cast<int>(tips.size())), nodes(tips.begin(), tips.end()) {
  const Tree& tree = *phylogeny.tree;
  std::vector<int> measured(tree.node_count());
  for (const int tip : tips) measured[tip] = 1;
  for (int v = 0; v < tree.root(); ++v) measured[tree.parent(v)] += measured[v];
  // The node of the phylogeny that stands for each, or for its nearest ancestor that branches.
  std::vector<int> stands_for(tree.node_count(), kNoNode);
  for (int v = tree.root(); v >= tree.tip_count(); --v) {
    const int above = v == tree.root() ? kNoNode : stands_for[tree.parent(v)];
    const bool branches = measured[tree.left(v)] > 0 && measured[tree.right(v)] > 0;
    stands_for[v] =
        branches && (above == kNoNode || phylogeny.depths[v] > phylogeny.depths[above]) ? v : above;
  }
  for (int v = tree.tip_count(); v <= tree.root(); ++v) {
    if (stands_for[v] == v) nodes.push_back(v);
  }
  for (const int v : nodes) {
    const int above = v == nodes.back() ? kNoNode : stands_for[tree.parent(v)];
    parents.push_back(above == kNoNode ? kNoNode
                                       : static_cast<int>(std::ranges::lower_bound(nodes, above) -
                                                          nodes.begin()));
  }
}

// Each node counts the groupings of its tips, and those with one group marked as open to tips
// outside, which is left out of the power. Its children are taken one at a time, by how many of
// them share a marked group: none, one or more.
std::vector<double> count_groupings(const MeasuredTree& tree, int most) {
  const Counts zero(most + 2);
  Counts one = zero;
  one[0] = 1;
  std::vector<std::array<Counts, 3>> sharing(tree.size());
  Counts all;
  for (int v = 0; v < tree.size(); ++v) {
    if (v < tree.tip_count) sharing[v] = {zero, zero, one};
    const std::array<Counts, 3> own = std::move(sharing[v]);
    all = own[0];
    Counts marked = own[1];
    for (int k = 0; k < most + 2; ++k) {
      all[k] += k > 0 ? own[2][k - 1] : 0;
      marked[k] += own[2][k];
    }
    if (tree.parents[v] == kNoNode) break;
    std::array<Counts, 3>& above = sharing[tree.parents[v]];
    if (above[0].empty()) above = {one, zero, zero};
    std::array<Counts, 3> next{zero, zero, zero};
    for (int shared = 0; shared < 3; ++shared) {
      add_product(next[shared], all, above[shared]);
      add_product(next[std::min(shared + 1, 2)], marked, above[shared]);
    }
    above = std::move(next);
  }
  return {all.begin() + 1, all.end()};
}

bool are_parsimonious(const MeasuredTree& tree, std::span<const int> shifts) {
  const std::vector<int> groups =
      paint_from(tree.size(), shifts, [&](int v) { return tree.parents[v]; });
  return std::set(groups.begin(), groups.begin() + tree.tip_count).size() == shifts.size() + 1;
}

// These are the most parsimonious ways to give the inner nodes the tips' groups.
Placements equivalent_placements(const MeasuredTree& tree, std::span<const int> shifts,
                                 int most_listed) {
  const auto groups = static_cast<int>(shifts.size()) + 1;
  const std::vector<int> given =
      paint_from(tree.size(), shifts, [&](int v) { return tree.parents[v]; });
  std::vector<std::vector<Cheapest>> below(tree.size(), std::vector<Cheapest>(groups));
  // `above` is the group of the parent, or -1 at the root.
  const auto option = [&](int v, int group, int above) {
    return Cheapest{below[v][group].changes + (above >= 0 && group != above ? 1 : 0),
                    below[v][group].ways};
  };
  const auto best = [&](int v, int above) {
    Cheapest found = kImpossible;
    for (int group = 0; group < groups; ++group) found.offer(option(v, group, above));
    return found;
  };
  for (int v = 0; v < tree.size() - 1; ++v) {
    for (int group = 0; group < groups && v < tree.tip_count; ++group)
      below[v][group] = group == given[v] ? Cheapest() : kImpossible;
    for (int group = 0; group < groups; ++group) {
      const Cheapest own = best(v, group);
      Cheapest& sum = below[tree.parents[v]][group];
      sum = {sum.changes + own.changes, sum.ways * own.ways};
    }
  }
  Placements found{best(tree.size() - 1, -1).ways, {}};
  // They are listed as an odometer counts: each time, the last node that has another choice takes
  // it.
  std::vector<int> chosen(tree.size(), -1);
  const auto advance = [&](int v) {
    const int above = tree.parents[v] == kNoNode ? -1 : chosen[tree.parents[v]];
    const int least = best(v, above).changes;
    while (++chosen[v] < groups && option(v, chosen[v], above).changes != least) {
    }
    if (chosen[v] == groups) chosen[v] = -1;
    return chosen[v] >= 0;
  };
  for (int from = tree.size();
       std::ssize(found.listed) < std::min<double>(most_listed, found.count);) {
    for (int v = from - 1; v >= 0; --v) advance(v);
    std::vector<int>& placement = found.listed.emplace_back();
    for (int v = 0; v < tree.size() - 1; ++v) {
      if (chosen[v] != chosen[tree.parents[v]]) placement.push_back(v);
    }
    for (from = 0; from < tree.size() && !advance(from);) ++from;
  }
  return found;
}

std::vector<int> regimes_below(const Tree& tree, std::span<const int> shifts) {
  return paint_from(tree.node_count(), shifts, [&](int v) { return tree.parent(v); });
}

}  // namespace stemcrown::traits
