#pragma once

#include <numeric>
#include <vector>

#include "stemcrown/core/random.hpp"
#include "stemcrown/core/tree.hpp"

namespace stemcrown::test {

/// Joins random pairs of lineages. With probability `ladder`, one of the pair is the newest.
inline Tree random_tree(int tips, Rng& rng, double ladder = 0) {
  std::vector<int> parents(2 * tips - 1, kNoNode);
  std::vector<int> open(tips);
  std::iota(open.begin(), open.end(), 0);
  for (int v = tips; v < 2 * tips - 1; ++v) {
    for (int k = 0; k < 2; ++k) {
      if (k == 1 || draw_uniform(rng) >= ladder) {
        std::swap(open[draw_index(rng, static_cast<int>(open.size()))], open.back());
      }
      parents[open.back()] = v;
      open.pop_back();
    }
    open.push_back(v);
  }
  return Tree(parents);
}

}  // namespace stemcrown::test
