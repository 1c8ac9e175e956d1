#include "age_guesses.hpp"

#include <ranges>

namespace stemcrown::moves {

Guess Guess::with(const Guess& other) const {
  if (variance == 0 || other.variance == kInfinity) return *this;
  if (variance == kInfinity) return other;
  const double share = variance / (variance + other.variance);
  return {mean + share * (other.mean - mean), share * other.variance};
}

void join_guesses(const Tree& tree, std::span<const Guess> durations, std::vector<Guess>& ages) {
  const auto across = [&](const Guess& end, int v, double sign) {
    return Guess{end.mean + sign * durations[v].mean, end.variance + durations[v].variance};
  };
  std::vector<Guess> below = ages;
  for (const int v : tree.internal_nodes()) {
    for (const int child : tree.children(v))
      below[v] = below[v].with(across(below[child], child, 1));
  }
  // On the way down, a node first holds all that does not come from its children.
  for (const int v : std::views::reverse(tree.internal_nodes())) {
    const auto [left, right] = tree.children(v);
    const Guess with_left = ages[v].with(across(below[left], left, 1));
    const Guess from_right = across(below[right], right, 1);
    ages[left] = ages[left].with(across(ages[v].with(from_right), left, -1));
    ages[right] = ages[right].with(across(with_left, right, -1));
    ages[v] = with_left.with(from_right);
  }
}

}  // namespace stemcrown::moves
