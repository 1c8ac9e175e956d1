// Each density against values from outside this project.

#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "stemcrown/core/density.hpp"
#include "stemcrown/core/error.hpp"

namespace stemcrown {
namespace {

TEST(DensityValues, MatchScipyAndMpmath) {
  const struct {
    DensityPtr density;
    double x, log_pdf, cdf;
  } cases[] = {
      // scipy.stats
      {density::uniform(2, 5), 3.1, -1.0986122886681098, 0.3666666666666667},
      {density::log_uniform(0.1, 50), 3.1, -2.9583047770918327, 0.55256697608285088},
      {density::normal(10, 2), 3.1, -7.5633357137646193, 0.00028029327681617744},
      {density::lognormal(1, 0.5, 12), 14.0, -1.1072558388012943, 0.26970493073490953},
      {density::gamma(2.5, 20, 1), 1.2, 0.79049094476090787, 0.84376437242227775},
      {density::gamma(0.3, 2), 0.001, 3.9455748546374037, 0.17261890007531996},
      {density::exponential(4, 6), 7.5, -1.7612943611198906, 0.31271072120902782},
      {density::beta(2, 0.7, 1, 4), 3.1, -0.92014208418562315, 0.35853768582759793},
      {density::skew_normal(1, 0.5, 4), 1.3, 0.27912450743290468, 0.45192485283339195},
      {density::skew_normal(1, 0.5, -4), 0.3, -0.51264418280237234, 0.16151331833977378},
      // The formulas of docs/densities.md, integrated by mpmath at 40 digits.
      {density::skew_t(0, 1, 3, 4), 0.7, -0.61610467267071886, 0.48327674449621263},
      {density::skew_t(0, 1, -3, 2.5), -2, -2.0034967698826809, 0.15650662433981273},
      {density::skew_t(0, 1, 50, 7), -2, -31.312895104545606, 7.1970979794883018e-15},
      {density::skew_normal(0, 1, 20), -1, -204.64294672374199, 3.3068027820050209e-92},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.density->describe());
    EXPECT_NEAR(c.density->log_pdf(c.x), c.log_pdf, 1e-13 * (1 + std::abs(c.log_pdf)));
    EXPECT_NEAR(c.density->cdf(c.x) / c.cdf, 1, 1e-12);
  }
}

// From mpmath. In each, the pdf itself or one of its factors is near or beyond underflow.
TEST(DensityValues, SkewTailsKeepTheirPrecision) {
  EXPECT_NEAR(density::skew_normal(0, 1, 11409)->log_pdf(-4) / -1041322267.873182, 1, 1e-14);
  EXPECT_NEAR(density::skew_normal(0, 1, 36)->log_pdf(-1) / -653.22901894644312, 1, 1e-14);
  EXPECT_NEAR(density::skew_t(0, 1, 1000, 300)->log_pdf(-3) / -1555.5024743651412, 1, 1e-14);
  EXPECT_NEAR(density::skew_t(0, 1, 2, 3)->log_pdf(-1e200) / -1844.9988074809131, 1, 1e-14);
}

TEST(DensityValues, SoftUniformAndSoftMaxAreMcmctreesBAndU) {
  const DensityPtr b = density::soft_uniform(6, 10, 0.05, 0.15);  // Height 0.2, theta 24.
  EXPECT_NEAR(b->log_pdf(3), std::log(0.2 * std::pow(0.5, 23)), 1e-13);
  EXPECT_NEAR(b->log_pdf(7), std::log(0.2), 1e-14);
  EXPECT_NEAR(b->log_pdf(13), std::log(0.2) - 4, 1e-14);
  EXPECT_NEAR(b->cdf(6), 0.05, 1e-15);
  EXPECT_NEAR(b->cdf(10), 0.85, 1e-15);

  const DensityPtr u = density::soft_max(10, 0.2);
  EXPECT_EQ(u->lower(), 0);
  EXPECT_NEAR(u->log_pdf(1), std::log(0.08), 1e-14);
  EXPECT_NEAR(u->log_pdf(15), std::log(0.08) - 2, 1e-14);
  EXPECT_EQ(density::soft_uniform(0, 10, 0.3, 0.2)->log_pdf(15), u->log_pdf(15));
}

TEST(DensityValues, SoftMinIsMcmctreesL) {
  const DensityPtr l = density::soft_min(6, 0.1, 0.5, 0.5);  // A = 3/4; peak at 9, scale 3.
  const double a_pi = 0.75 * std::numbers::pi;
  const double theta = 9 / a_pi;
  EXPECT_NEAR(l->log_pdf(15), std::log(0.9 / (a_pi * 3 * 5)), 1e-14);
  EXPECT_NEAR(l->log_pdf(3), std::log(0.1 * theta / 6 * std::pow(0.5, theta - 1)), 1e-14);
  EXPECT_NEAR(l->cdf(9), 0.4, 1e-15);
}

TEST(DensityValues, SoftBoundsAreContinuous) {
  for (const DensityPtr& d : {density::soft_uniform(6, 10), density::soft_min(6),
                              density::soft_min(10, 0.3, 2, 0.1), density::soft_max(10)}) {
    for (const double bound : {6, 10}) {
      EXPECT_NEAR(d->log_pdf(bound - 1e-13), d->log_pdf(bound + 1e-13), 1e-11) << d->describe();
    }
  }
}

TEST(DensityValues, ASpikeKeepsItsMassInASliver) {
  const DensityPtr d = density::beta(0.05, 0.05, 10, 20);
  for (const auto& [p, bound] : {std::pair{0.1, 10.0}, std::pair{0.9, 20.0}}) {
    const double x = d->quantile(p);
    EXPECT_NEAR(x, bound, 1e-9 * bound);
    EXPECT_NEAR(d->cdf(x), p, 1e-6);
    EXPECT_NEAR(std::exp(d->log_pdf(x)) * std::abs(x - bound), 0.1, 1e-6);
  }
  EXPECT_NEAR(d->cdf(15), 0.5, 1e-12);
}

TEST(DensityValues, ATinyTailIsAHardBound) {
  const DensityPtr hard = density::soft_uniform(6, 10, 1e-300, 1e-15);
  EXPECT_EQ(hard->lower(), 6);
  EXPECT_EQ(hard->upper(), 10);
  EXPECT_EQ(density::soft_min(6, 1e-300)->lower(), 6);
  EXPECT_EQ(density::soft_min(6, 1e-13)->lower(), 0);
}

TEST(DensityValues, MixtureScalesItsWeightsAndMarksItsGaps) {
  const DensityPtr d = density::mixture(
      {1, 1, 2}, {density::uniform(1, 2), density::beta(3, 1, 1, 2), density::beta(0.5, 1, 5, 9)});
  EXPECT_NEAR(d->log_pdf(1.5), std::log(0.25 + 0.25 * 0.75), 1e-14);
  EXPECT_TRUE(std::isinf(d->log_pdf(3)));
  EXPECT_EQ(d->cdf(3), 0.5);
  EXPECT_EQ(d->edge_power(), 0);
  EXPECT_THAT(d->landmarks(), testing::IsSupersetOf({2.0, 5.0}));
}

TEST(DensityValues, BadArgumentsAreRefusedByName) {
  using namespace density;
  const std::pair<DensityPtr (*)(), const char*> cases[] = {
      {[] { return uniform(3, 3); }, "max is 3, but must be a finite number above min (3)"},
      {[] { return uniform(3, INFINITY); }, "max is inf"},
      {[] { return log_uniform(0, 1); }, "log_uniform density: min is 0"},
      {[] { return soft_uniform(-1, 1); }, "min is -1"},
      {[] { return soft_uniform(1, 2, 0.5, 0.5); }, "below + above is 1"},
      {[] { return soft_min(0); }, "min is 0"},
      {[] { return soft_min(1, 0.1, 0.1, 0); }, "c is 0"},
      {[] { return soft_max(1, 1); }, "above is 1"},
      {[] { return normal(NAN, 1); }, "mean is nan"},
      {[] { return lognormal(1e6, 1); }, "log of the median"},
      {[] { return density::gamma(2, 0); }, "rate is 0"},
      {[] { return exponential(-1); }, "mean is -1"},
      {[] { return density::beta(0, 1); }, "alpha is 0"},
      {[] { return skew_normal(0, 0, 1); }, "scale is 0"},
      {[] { return skew_t(0, 1, 1, 0); }, "df is 0"},
      {[] {
         return mixture({1, 1}, {normal(0, 1)});
       },
       "2 weights and 1 components"},
      {[] { return mixture({0}, {normal(0, 1)}); }, "weights[0] is 0"},
  };
  for (const auto& [make, message] : cases) {
    EXPECT_THAT(make, testing::ThrowsMessage<InputError>(testing::HasSubstr(message)));
  }
}

}  // namespace
}  // namespace stemcrown
