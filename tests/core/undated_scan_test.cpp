// The shared passes of a scan, against one search with the exact engine for each clade.

#include <gtest/gtest.h>

#include "stemcrown/shifts/scan.hpp"

namespace stemcrown {
namespace {

// Bounds, densities, fixed ages, or maxima that press their clades down; with an origin or without.
CalibratedTree random_calibrations(const DatedTree& dated, int kind, Rng& rng) {
  const int root = dated.tree.root();
  std::vector<Calibration> calibrations{{.node = root, .min = 0.9, .max = 1.2}};
  if (kind == 1) calibrations[0] = {.node = root, .density = density::soft_uniform(0.9, 1.2)};
  for (int v = dated.tree.tip_count(); v < root; ++v) {
    if (draw_uniform(rng) > 0.15) continue;
    const double age = dated.ages[v];
    Calibration& own = calibrations.emplace_back(Calibration{.node = v});
    if (kind == 0) own = {.node = v, .min = 0.8 * age, .max = 1.1 * age};
    if (kind == 1) {
      own.density =
          v % 2 == 0 ? density::gamma(0.7, 10 / age, 0.9 * age) : density::normal(age, age / 50);
    }
    if (kind == 2) own.age = age;
    if (kind == 3) own.max = age / 20;
  }
  return {dated.tree, calibrations, draw_uniform(rng) < 0.3 ? std::optional(1.5) : std::nullopt};
}

TEST(StatisticalUndatedScans, GiveTheRatiosOfTheEngine) {
  for (int seed = 0; seed < 16; ++seed) {
    Rng rng = make_rng(seed);
    const DatedTree dated = simulate_tree_from_root(BirthDeath(3, 1), 14, 1, rng);
    const CalibratedTree calibrated = random_calibrations(dated, seed % 4, rng);
    const RateFamily family{seed % 5 != 0, seed % 3 == 0 ? 0.4 : 1};
    // Some have a given age, which may be one that the calibrations rule out.
    std::vector<TestedClade> clades;
    for (int v = 12; v < dated.tree.root(); ++v) {
      const double middle = (dated.ages[v] + dated.ages[dated.tree.parent(v)]) / 2;
      clades.push_back({v, v % 3 == 0 ? std::optional(middle) : std::nullopt});
    }
    const ShiftScan scan(calibrated, family, clades);
    const UndatedShiftTest engine(calibrated, family);
    for (const TestedClade& clade : clades) {
      const double expected = engine.log_ratio(clade.node, clade.age);
      if (std::isnan(expected)) {
        EXPECT_TRUE(std::isnan(scan.log_ratio(clade)));
      } else {
        EXPECT_NEAR(scan.log_ratio(clade), expected, 1e-3) << seed << ", node " << clade.node;
      }
    }
  }
}

TEST(StatisticalUndatedScans, PassOverNoCladeThatIsTheLargest) {
  for (int seed = 0; seed < 200; ++seed) {
    Rng rng = make_rng(seed);
    const DatedTree dated = simulate_tree_from_root(BirthDeath(4, 1), 10 + seed % 50, 1, rng);
    const ShiftScan scan(random_calibrations(dated, seed % 4, rng), {seed % 5 != 0, 1});
    double most = 0;
    for (const TestedClade& clade : scan.clades()) most = std::max(most, scan.log_ratio(clade));
    EXPECT_EQ(scan.largest(), most) << seed;
  }
}

}  // namespace
}  // namespace stemcrown
