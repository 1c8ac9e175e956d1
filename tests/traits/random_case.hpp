#pragma once

#include <memory>

#include "stemcrown/simulation/trees.hpp"
#include "stemcrown/traits/model.hpp"

namespace stemcrown::traits {

inline Matrix normal_matrix(int rows, int columns, Rng& rng) {
  Matrix matrix(rows, columns);
  for (double& cell : matrix.reshaped()) cell = draw_normal(rng);
  return matrix;
}

/// A Yule tree of height 1, some of whose inner branches are collapsed.
struct RandomTree {
  RandomTree(int tips, double collapsed, Rng& rng)
      : dated(simulate_tree_from_root(BirthDeath(std::log(tips), 0), tips, 1, rng)),
        phylogeny(dated.tree, lengths(collapsed, rng)) {}
  RandomTree(const RandomTree&) = delete;
  RandomTree& operator=(const RandomTree&) = delete;

  /// One row for each tip, without values.
  Data rows() const {
    Data data;
    for (int tip = 0; tip < dated.tree.tip_count(); ++tip) data.tips.push_back(tip);
    return data;
  }

  DatedTree dated;
  Phylogeny phylogeny;

 private:
  std::vector<double> lengths(double collapsed, Rng& rng) {
    std::vector<double> found(dated.ages.size());
    for (int v = dated.tree.root() - 1; v >= 0; --v) {
      const double above = dated.ages[dated.tree.parent(v)];
      if (!dated.tree.is_tip(v) && draw_uniform(rng) < collapsed) dated.ages[v] = above;
      found[v] = above - dated.ages[v];
    }
    return found;
  }
};

}  // namespace stemcrown::traits
