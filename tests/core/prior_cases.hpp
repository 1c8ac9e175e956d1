#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <optional>
#include <vector>

#include "stemcrown/core/marginals.hpp"
#include "support/random_tree.hpp"

namespace stemcrown::test {

/// (((A,B),(C,D)),(E,F)), whose internal nodes are 6 to 10: AB, CD, ABCD, EF and the root.
inline Tree six_tips() { return Tree(std::vector{6, 6, 7, 7, 9, 9, 8, 8, 10, 10, kNoNode}); }
/// ((((A,B),C),D),E), whose internal nodes are 5 to 8.
inline Tree five_tips() { return Tree(std::vector{5, 5, 6, 7, 8, 6, 7, 8, kNoNode}); }

/// By node; tips are fixed at 0.
inline std::vector<AgeDistribution> marginals_of(const ExactPrior& prior) {
  std::vector<AgeDistribution> all(prior.calibrated().tree().node_count(), AgeDistribution(0.0));
  for_each_marginal(prior, Nodes::kAll, [&](int v, const AgeDistribution& age) { all[v] = age; });
  return all;
}

inline double log_uniform(Rng& rng, double low, double high) {
  return low * std::pow(high / low, draw_uniform(rng));
}

/// A tree of any shape with feasible calibrations, which may lie far from what its rates favour.
struct RandomPrior {
  RandomPrior(std::uint64_t seed, int most_tips, bool densities)
      : rng(make_rng(seed)),
        tree(random_tree(2 + draw_index(rng, most_tips - 1), rng, draw_index(rng, 3) / 2.0)) {
    const double birth = log_uniform(rng, 0.01, 300);
    const std::array deaths{0.0, birth, birth * draw_uniform(rng), birth * 2};
    epochs.push_back({0, birth, deaths[draw_index(rng, 4)], log_uniform(rng, 1e-3, 1)});
    if (draw_index(rng, 3) == 0) {
      epochs.push_back({draw_uniform(rng), log_uniform(rng, 0.1, 30), log_uniform(rng, 0.1, 30),
                        log_uniform(rng, 0.01, 1)});
    }
    const CalibratedTree bare(tree, {}, 1.0);
    const std::vector<double> ages = ExactPrior(bare, std::make_shared<UniformAges>()).draw(rng);
    for (int count = draw_index(rng, 6); count > 0; --count) {
      const int v = tree.tip_count() + draw_index(rng, tree.tip_count() - 1);
      const double width = ages[v] * log_uniform(rng, 1e-3, 0.9);
      const int kind = draw_index(rng, densities ? 5 : 3);
      recipes.push_back({v, kind, ages[v] - width, ages[v] + width});
    }
    if (draw_index(rng, 2) == 0) {
      origin = 1;
    } else {
      recipes.push_back({tree.root(), 2, 0.9 * ages[tree.root()], 1});
    }
  }

  /// With every age multiplied by `unit`.
  std::vector<Calibration> calibrations(double unit = 1) const {
    std::vector<Calibration> made;
    for (const auto& [node, kind, low, high] : recipes) {
      Calibration& c = made.emplace_back(Calibration{.node = node});
      if (kind == 0 || kind == 2) c.min = low * unit;
      if (kind == 1 || kind == 2) c.max = high * unit;
      if (kind == 3) c.density = density::soft_uniform(low * unit, high * unit);
      if (kind == 4) c.density = density::lognormal(std::log((high - low) * unit), 0.7, low * unit);
    }
    return made;
  }

  struct Recipe {
    int node;
    int kind;
    double low;
    double high;
  };
  Rng rng;
  Tree tree;
  std::vector<Epoch> epochs;
  std::vector<Recipe> recipes;
  std::optional<double> origin;
};

}  // namespace stemcrown::test
