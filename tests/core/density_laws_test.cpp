// What every density must satisfy, in three units of time.

#include <gtest/gtest.h>

#include <algorithm>
#include <boost/math/quadrature/tanh_sinh.hpp>
#include <cmath>
#include <functional>
#include <limits>

#include "stemcrown/core/density.hpp"

namespace stemcrown {
namespace {

constexpr double kInf = std::numeric_limits<double>::infinity();

/// The same densities for any `u`, the length of one unit of time.
std::vector<DensityPtr> catalogue(double u) {
  using namespace density;
  return {uniform(2 * u, 5 * u),
          log_uniform(0.1 * u, 50 * u),
          soft_uniform(6 * u, 10 * u),
          soft_uniform(6 * u, 10 * u, 1e-300, 0.1),
          soft_uniform(6 * u, 10 * u, 1e-5, 1e-300),
          soft_uniform(0.1 * u, 10 * u, 0.025, 1e-5),
          soft_uniform(0, 10 * u),
          soft_min(6 * u),
          soft_min(6 * u, 0, 0.5, 0.02),
          soft_min(6 * u, 0.4, 0, 3),
          soft_max(10 * u),
          soft_max(10 * u, 0),
          normal(10 * u, 0.2 * u),
          lognormal(1 + std::log(u), 0.5, 12 * u),
          lognormal(std::log(u), 2.5),
          density::gamma(0.3, 2 / u),
          density::gamma(1, 2 / u, u),
          density::gamma(9, 20 / u, u),
          density::gamma(1e6, 1e5 / u),
          exponential(4 * u, 6 * u),
          density::beta(0.5, 3, 0, 4 * u),
          density::beta(2, 1, u, 4 * u),
          density::beta(4e4, 1e4, u, 4 * u),
          skew_normal(u, 0.5 * u, 0),
          skew_normal(u, 0.5 * u, 4),
          skew_normal(u, 0.5 * u, -3400),
          skew_t(u, 0.5 * u, 0, 1),
          skew_t(u, 0.5 * u, -3, 2.5),
          skew_t(0.4754 * u, 0.0632 * u, 0.98, 22.85),
          skew_t(u, 0.5 * u, 1000, 300),
          mixture({0.698, 0.302}, {skew_normal(0.65 * u, 0.0365 * u, -3400),
                                   skew_normal(0.6502 * u, 0.1375 * u, 11409)}),
          mixture({1, 3}, {uniform(u, 2 * u), exponential(u, 5 * u)}),
          mixture({1, 1}, {density::gamma(0.5, 1 / u), lognormal(std::log(u), 0.01)})};
}

void for_each_density(const std::function<void(const Density&)>& check) {
  for (const double unit : {1.0, 1e-2, 1e6}) {
    for (const DensityPtr& d : catalogue(unit)) {
      SCOPED_TRACE(d->describe());
      check(*d);
    }
  }
}

TEST(DensityLaws, CdfIsTheIntegralOfThePdfAndReachesOne) {
  boost::math::quadrature::tanh_sinh<double> quadrature;
  for_each_density([&](const Density& d) {
    const double width = d.quantile(0.75) - d.quantile(0.25);
    std::vector<double> cuts = d.landmarks();
    cuts.insert(cuts.end(), {d.lower(), d.quantile(0.03), d.quantile(0.6), d.upper()});
    std::ranges::sort(cuts);
    cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
    double mass = 0;
    for (std::size_t i = 1; i < cuts.size(); ++i) {
      const double start = std::isinf(cuts[i - 1]) ? cuts[i] : cuts[i - 1];
      const double step = std::isinf(cuts[i - 1]) ? -width : width;
      const auto pdf = [&](double y) { return width * std::exp(d.log_pdf(start + step * y)); };
      mass += quadrature.integrate(pdf, 0.0, (cuts[i] - cuts[i - 1]) / width, 1e-9);
      EXPECT_NEAR(d.cdf(cuts[i]), mass, 1e-12) << "at " << cuts[i];
    }
    EXPECT_NEAR(mass, 1, 1e-12);
  });
}

TEST(DensityLaws, QuantileInvertsCdfAndHasPositiveDensity) {
  for_each_density([](const Density& d) {
    for (const double p : {0x1p-53, 1e-9, 1e-3, 0.025, 0.25, 0.5, 0.698, 0.99, 1 - 0x1p-53}) {
      const double x = d.quantile(p);
      ASSERT_TRUE(std::isfinite(d.log_pdf(x))) << "p = " << p << ", x = " << x;
      // Where the CDF is steep, rounding x moves it by more than the tolerance on p.
      const double rounding = 2e-15 * std::abs(x);
      const double tolerance = 1e-12 * p + (p < 0.5 ? 0 : 1e-15);
      EXPECT_LE(d.cdf(x - rounding), p + tolerance) << "p = " << p;
      EXPECT_GE(d.cdf(x + rounding), p - tolerance) << "p = " << p;
    }
  });
}

TEST(DensityLaws, LogPdfIsFiniteFarIntoTheSupportAndMinusInfinityOutside) {
  for_each_density([](const Density& d) {
    for (const double x : {-1e100, -1e10, -1e-300, 5e-324, 1e-300, 1e10, 1e100}) {
      if (x > d.lower() && x < d.upper()) {
        EXPECT_TRUE(std::isfinite(d.log_pdf(x))) << x;
        EXPECT_TRUE(d.cdf(x) >= 0 && d.cdf(x) <= 1) << x;
      } else {
        EXPECT_EQ(d.log_pdf(x), -kInf) << x;
        EXPECT_EQ(d.cdf(x), x < d.lower() ? 0 : 1) << x;
      }
    }
    EXPECT_EQ(d.log_pdf(kInf), -kInf);
    EXPECT_EQ(d.log_pdf(-kInf), -kInf);
    EXPECT_LT(d.log_pdf(d.lower()), kInf);
  });
}

TEST(DensityLaws, EdgePowerIsTheSlopeOfTheLogPdfAtTheEdge) {
  for_each_density([](const Density& d) {
    if (std::isinf(d.lower())) return;
    const double slope =
        (d.log_pdf_above_lower(1e-100) - d.log_pdf_above_lower(1e-200)) / std::log(1e100);
    if (std::isinf(d.edge_power())) {
      EXPECT_GT(slope, 50);
    } else {
      EXPECT_NEAR(slope, d.edge_power(), 1e-12 * (1 + std::abs(slope)));
    }
    const double x = d.quantile(0.4);
    EXPECT_NEAR(d.log_pdf_above_lower(x - d.lower()), d.log_pdf(x), 1e-11);
  });
}

TEST(DensityLaws, LandmarksAreInOrderInsideTheSupport) {
  for_each_density([](const Density& d) {
    double previous = d.lower();
    for (const double x : d.landmarks()) EXPECT_LT(std::exchange(previous, x), x);
    EXPECT_LT(previous, d.upper());
  });
}

// Over a short stretch a smooth function is a cubic, so its fourth difference is rounding noise.
TEST(DensityLaws, LogPdfHasNoNoiseBetweenLandmarks) {
  for_each_density([](const Density& d) {
    const std::vector<double> points = d.landmarks();
    for (std::size_t i = 1; i < points.size(); ++i) {
      const double x = (points[i - 1] + points[i]) / 2;
      const double h = std::exp2(std::floor(std::log2(1e-5 * (points[i] - points[i - 1]))));
      const auto f = [&](int k) { return d.log_pdf(x + k * h); };
      if (std::isinf(f(0))) continue;  // A gap in a mixture.
      EXPECT_NEAR((f(-2) - 4 * f(-1) + 6 * f(0) - 4 * f(1) + f(2)) / 16, 0,
                  1e-12 * std::max(1.0, std::abs(f(0))))
          << "at " << x;
    }
  });
}

TEST(DensityLaws, NothingDependsOnTheUnitOfTime) {
  const std::vector<DensityPtr> reference = catalogue(1);
  for (const double unit : {1e-2, 1e8}) {
    const std::vector<DensityPtr> scaled = catalogue(unit);
    for (std::size_t i = 0; i < scaled.size(); ++i) {
      SCOPED_TRACE(reference[i]->describe());
      EXPECT_EQ(scaled[i]->landmarks().size(), reference[i]->landmarks().size());
      for (const double p : {0.01, 0.4, 0.99}) {
        const double x = reference[i]->quantile(p);
        EXPECT_NEAR(scaled[i]->quantile(p) / unit, x, 1e-12 * std::abs(x));
        EXPECT_NEAR(scaled[i]->log_pdf(x * unit) + std::log(unit), reference[i]->log_pdf(x), 1e-11);
      }
    }
  }
}

}  // namespace
}  // namespace stemcrown
