// The calibrated prior without the runner: each node's exact distribution, independent draws, and
// the subtree move. It links stemcrown::core alone.

#include "stemcrown/core/exact_prior.hpp"

#include <cstdio>

#include "stemcrown/core/marginals.hpp"

int main() {
  using namespace stemcrown;

  // (((A,B),C),D), as each node's parent. A Tree numbers the nodes anew: `index` translates.
  enum Node { kA, kB, kC, kD, kAB, kABC, kRoot };
  std::vector<int> index;
  const Tree tree(std::vector<int>{kAB, kAB, kABC, kRoot, kABC, kRoot, kNoNode}, &index);

  const CalibratedTree calibrated(tree,
                                  {{.node = index[kAB], .min = 10, .max = 30},
                                   {.node = index[kRoot], .density = density::gamma(25, 0.5)}});
  const ExactPrior prior(calibrated, std::make_shared<BirthDeath>(/*birth=*/0.1, /*death=*/0.05));

  // Given the root, redraw() gives new ages to all of ABC: a Gibbs step for your own sampler.
  constexpr int kDraws = 100'000;
  Rng rng = make_rng(/*seed=*/1);
  std::vector<double> means(tree.node_count());
  for (int i = 0; i < kDraws; ++i) {
    std::vector<double> ages = prior.draw(rng);
    prior.redraw(index[kABC], ages, rng);
    for (int v = 0; v < tree.node_count(); ++v) means[v] += ages[v] / kDraws;
  }

  std::puts("node  exact mean  exact sd  mean of draws");
  const auto name = [&](int v) {
    return v == index[kAB] ? "AB" : v == index[kABC] ? "ABC" : "root";
  };
  for_each_marginal(prior, Nodes::kAll, [&](int v, const AgeDistribution& age) {
    std::printf("%-4s  %10.3f  %8.3f  %13.3f\n", name(v), age.mean(), age.sd(), means[v]);
  });
}
