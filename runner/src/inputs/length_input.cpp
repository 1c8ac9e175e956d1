#include "inputs/length_input.hpp"

#include <fmt/format.h>

#include <numeric>
#include <unordered_map>

#include "stemcrown/core/root_branch.hpp"

namespace stemcrown {
namespace {

// A set of tips, as the exclusive or of a random number for each.
using TipSet = std::uint64_t;

// The same for both sides of a branch, and 0 if one of them is empty.
TipSet split_of(TipSet side, TipSet all) { return std::min(side, side ^ all); }

// Sets all but the sites, with lengths of 0, and gives the branch of each split. `below` has the
// set of each tip that has data.
std::unordered_map<TipSet, int> find_observed_branches(const Tree& tree, std::vector<TipSet> below,
                                                       ObservedLengths& observed) {
  const TipSet all = std::reduce(below.begin(), below.end(), TipSet(0), std::bit_xor());
  observed.branch_of.assign(tree.node_count(), -1);
  observed.has_data.resize(tree.node_count());
  std::unordered_map<TipSet, int> branches;
  for (int v = 0; v <= tree.root(); ++v) {
    observed.has_data[v] = below[v] != 0;
    if (v == tree.root()) break;
    below[tree.parent(v)] ^= below[v];
    const TipSet split = split_of(below[v], all);
    if (split == 0 || repeats_root_branch(tree, v)) continue;
    observed.branch_of[v] = branches.try_emplace(split, branches.size()).first->second;
  }
  observed.lengths.resize(branches.size());
  return branches;
}

// The tip of the dated tree at each of the given tree's nodes, or kNoNode.
std::vector<int> match_length_tips(const ParsedTree& given, const Settings& entry,
                                   const TreeInput& input, Context& context) {
  std::vector<int> tips(given.node_count(), kNoNode);
  std::vector<bool> seen(input.tree().tip_count());
  std::vector<std::string> unmatched;
  for (int v = 0; v < given.node_count(); ++v) {
    if (!given.is_tip(v)) continue;
    tips[v] = input.tips().find(given.labels[v]).value_or(kNoNode);
    if (tips[v] == kNoNode) {
      unmatched.push_back(given.labels[v]);
    } else if (seen[tips[v]]) {
      throw InputError(fmt::format("{}: \"{}\" is in the tree twice; rename or remove one",
                                   given.place(v), given.labels[v]));
    } else {
      seen[tips[v]] = true;
    }
  }
  if (!unmatched.empty() && !entry["drop_unmatched"].flag()) {
    entry["lengths"].fail(fmt::format(
        R"(has tips that the tree to be dated lacks: {}. Correct the names, or set "drop_unmatched": true)",
        short_list(unmatched)));
  }
  if (std::ranges::count(seen, true) < 2)
    entry["lengths"].fail("has fewer than two of the tree's tips; correct the names");
  if (!unmatched.empty())
    context.notes.push_back(
        fmt::format("{}: dropped tips that match none: {}", entry.place(), short_list(unmatched)));
  return tips;
}

void check_length(const ParsedTree& given, int v) {
  if (given.lengths[v].value_or(-1) >= 0) return;
  throw InputError(fmt::format(
      "{}: this branch has {} length; each needs its substitutions per site, which may be 0",
      given.place(v), given.lengths[v] ? "a negative" : "no"));
}

// Lengths in years, or in substitutions in all, would give a confident and wrong answer.
void check_length_unit(const ObservedLengths& observed, const Settings& entry) {
  constexpr double kMostPerBranch = 3;
  const double total = std::reduce(observed.lengths.begin(), observed.lengths.end());
  if (total == 0) entry["lengths"].fail("has only lengths of 0, which cannot date a tree");
  const double mean = total / static_cast<double>(observed.lengths.size());
  if (mean <= kMostPerBranch) return;
  entry["lengths"].fail(fmt::format(
      "has a mean branch length of {:.3g}, which cannot be substitutions per site. If they are "
      "counts "
      "of substitutions, divide them by the sites; a tree that is dated already is no data",
      mean));
}

}  // namespace

ParsedTree read_length_tree(const Settings& entry, Context& context) {
  const auto [text, source] = tree_text(entry["lengths"], context);
  ChosenTree chosen = parse_one_tree(text, source);
  if (chosen.tree_count > 1) {
    entry["lengths"].fail(
        fmt::format("holds {} trees; give each its own file and entry of data", chosen.tree_count));
  }
  return std::move(chosen.tree);
}

ObservedLengths observable_branches(const Tree& tree, const std::function<bool(int)>& has_data) {
  Rng rng = make_rng(0);
  std::vector<TipSet> below(tree.node_count());
  for (int tip = 0; tip < tree.tip_count(); ++tip) below[tip] = has_data(tip) ? rng() : 0;
  ObservedLengths observed{1, {}, {}, {}};
  find_observed_branches(tree, std::move(below), observed);
  return observed;
}

ObservedLengths match_lengths(const ParsedTree& given, const Settings& entry,
                              const TreeInput& input, Context& context) {
  const Tree& tree = input.tree();
  const std::vector<int> tips = match_length_tips(given, entry, input, context);
  ObservedLengths observed{entry["sites"].number(), {}, {}, {}};
  Rng rng = make_rng(0);
  std::vector<TipSet> below(tree.node_count());
  std::vector<TipSet> given_below(given.node_count());
  for (int v = given.node_count() - 1; v > 0; --v) {
    check_length(given, v);
    if (tips[v] != kNoNode) below[tips[v]] = given_below[v] = rng();
    given_below[given.parents[v]] ^= given_below[v];
  }
  const auto branches = find_observed_branches(tree, std::move(below), observed);
  for (int v = 1; v < given.node_count(); ++v) {
    // A tree program resolves a branch with no changes at random, and gives it its least length.
    const bool is_empty = *given.lengths[v] * observed.sites < 0.1;
    const TipSet split = split_of(given_below[v], given_below[0]);
    if (const auto found = branches.find(split); found != branches.end()) {
      observed.lengths[found->second] += *given.lengths[v];
    } else if (split != 0 && !is_empty) {
      int first = v;
      while (!given.is_tip(first)) ++first;
      throw InputError(fmt::format(
          "{}: the clade that ends here, and starts with {}, is not in the tree to be dated. The "
          "two "
          "must have one topology, though not one root; estimate the lengths on that tree",
          given.place(v), given.labels[first]));
    }
  }
  check_length_unit(observed, entry);
  return observed;
}

}  // namespace stemcrown
