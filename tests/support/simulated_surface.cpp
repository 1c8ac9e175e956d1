#include "support/simulated_surface.hpp"

#include "hessian/block_tree.hpp"
#include "stemcrown/core/numeric.hpp"

namespace stemcrown::test {
namespace {

constexpr double kSurfaceSites = 60;
constexpr double kSurfaceLength = 0.05;

// Every pair of branches is correlated, so that a trial that forgets a cross term is wrong.
double surface_correlation(int i, int j) { return std::pow(-0.6, std::abs(i - j)); }

// The shapes are those of Poisson counts. The first branch has a count of 0.
QuadraticSurface::Shaped poisson_shapes(int size) {
  QuadraticSurface::Shaped shaped;
  for (int i = 0; i < size; ++i) {
    const double best = i == 0 ? 0 : kSurfaceLength;
    const double error = i == 0 ? 1 / kSurfaceSites : std::sqrt(best / kSurfaceSites);
    std::vector<double> changes = BranchShape::knots(best, error);
    for (double& x : changes)
      x = kSurfaceSites * (best - x + (i == 0 ? 0 : best * std::log(x / best)));
    shaped.slope.push_back(i == 0 ? -1 : 0);
    shaped.shapes.emplace_back(best, error, shaped.slope[i], changes);
    for (int j = 0; j < size; ++j) shaped.curvature.push_back(-surface_correlation(i, j));
  }
  return shaped;
}

QuadraticSurface blank_surface(const SitePatterns& patterns, bool shaped) {
  const BlockTree tree(patterns);
  const int size = tree.branch_count();
  BranchHessian block{tree.parents,
                      std::vector<std::string>(size + 1, "tip"),
                      std::vector(size, kSurfaceLength),
                      std::vector(size, 0.0),
                      {},
                      "test"};
  if (shaped) return {patterns.tree(), block, tree.tips, poisson_shapes(size)};
  for (int k = 0; k < size * size; ++k)
    block.hessian.push_back(-surface_correlation(k / size, k % size) * kSurfaceSites /
                            kSurfaceLength);
  return {patterns.tree(), block, tree.tips, patterns.state_count()};
}

}  // namespace

std::shared_ptr<const QuadraticSurface> simulate_surface(const SitePatterns& patterns,
                                                         std::span<const double> lengths,
                                                         bool shaped, Rng& rng) {
  QuadraticSurface surface = blank_surface(patterns, shaped);
  std::vector<double> totals(surface.size());
  for (int v = 0; v < patterns.tree().root(); ++v) {
    if (surface.branch_of(v) >= 0) totals[surface.branch_of(v)] += lengths[v];
  }
  // At the truth, the gradient in the offsets is normal, and its covariance is minus the curvature.
  const double link = surface_correlation(0, 1);
  double score = draw_normal(rng);
  std::vector<double> gradient;
  for (int i = 0; i < surface.size(); ++i) {
    score = link * score + std::sqrt(1 - square(link)) * draw_normal(rng);
    gradient.push_back(score * std::sqrt(-surface.curvature_row(i)[i]) *
                       surface.steepness(i, totals[i]));
  }
  surface.tilt(totals, gradient);
  return std::make_shared<const QuadraticSurface>(std::move(surface));
}

}  // namespace stemcrown::test
