#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "stemcrown/core/root_branch.hpp"
#include "stemcrown/likelihoods/branch_likelihood.hpp"

namespace stemcrown::test {

/// Compares differentiate() with differences of recompute(), at every `stride`th branch, and
/// estimate_slopes() with that.
inline void expect_right_slopes(BranchLikelihood& likelihood, const Tree& tree,
                                const std::vector<double>& lengths, int stride = 1) {
  constexpr double kStep = 1e-4;
  std::vector<double> slopes(lengths.size(), NAN);
  likelihood.differentiate(lengths, slopes);
  EXPECT_EQ(slopes[tree.right(tree.root())], 0);
  for (int v = tree.root() - 1; v >= 0; v -= stride) {
    const auto at = [&](double factor) {
      std::vector<double> changed = lengths;
      set_joined_length(tree, changed, v, lengths[v] * factor);
      return likelihood.recompute(changed);
    };
    const double expected = (at(1 + kStep) - at(1 - kStep)) / (2 * kStep);
    const double slope = slopes[repeats_root_branch(tree, v) ? branch_twin(tree, v) : v];
    EXPECT_NEAR(slope * lengths[v], expected, 1e-4 * (1 + std::abs(expected))) << "node " << v;
  }
  std::vector<double> estimates(lengths.size(), NAN);
  likelihood.estimate_slopes(lengths, estimates);
  for (int v = 0; v < tree.root(); ++v) {
    const double exact = slopes[v] * lengths[v];
    EXPECT_NEAR(estimates[v] * lengths[v], exact, 1e-3 * (1 + std::abs(exact))) << "node " << v;
  }
}

}  // namespace stemcrown::test
