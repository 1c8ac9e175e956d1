#include "stemcrown/core/root_age.hpp"

#include <boost/math/special_functions/digamma.hpp>
#include <numeric>

namespace stemcrown {
namespace {

double typical_age(const Calibration& c) {
  if (c.density) return std::min(std::max(c.density->quantile(0.5), c.lower()), c.upper());
  return c.has_finite_mass() ? std::midpoint(c.lower(), c.upper()) : c.lower();
}

}  // namespace

std::vector<double> mean_heights(const Tree& tree, std::span<const double> lengths) {
  std::vector<double> heights(tree.node_count());
  for (const int v : tree.internal_nodes()) {
    for (const int child : tree.children(v)) {
      heights[v] += (heights[child] + lengths[child] / (v == tree.root() ? 2 : 1)) *
                    tree.tips_below(child) / tree.tips_below(v);
    }
  }
  return heights;
}

// The sum of 1 / i, for i from 2 to the tips.
std::vector<double> heights_by_shape(const Tree& tree) {
  std::vector<double> heights(tree.node_count());
  for (int v = tree.tip_count(); v <= tree.root(); ++v)
    heights[v] = boost::math::digamma(tree.tips_below(v) + 1.0) - boost::math::digamma(2.0);
  return heights;
}

// A ratio of sums lets the deep nodes count the most, whose heights are the best known.
std::optional<double> rough_root_age(const Tree& tree, std::span<const Calibration> calibrations,
                                     std::span<const double> heights) {
  constexpr double kLeastHeight = 1e-3;  // Of the root's: a clade's sequences may be identical.
  const bool has_mass = std::ranges::any_of(calibrations, &Calibration::has_finite_mass);
  double ages = 0;
  double shares = 0;
  double oldest = 0;
  for (const Calibration& c : calibrations) {
    oldest = std::max(oldest, typical_age(c));
    if (has_mass && !c.has_finite_mass()) continue;
    ages += typical_age(c);
    shares += std::clamp(heights[c.node] / heights[tree.root()], kLeastHeight, 1.0);
  }
  return oldest > 0 ? std::optional(std::max(ages / shares, oldest)) : std::nullopt;
}

}  // namespace stemcrown
