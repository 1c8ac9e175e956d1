#include "stemcrown/mcmc/diagnostics.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <cmath>
#include <numeric>
#include <vector>

#include "diagnostics_ranks.hpp"
#include "stemcrown/core/random.hpp"

namespace stemcrown {
namespace {

using Chains = std::vector<std::vector<double>>;

std::vector<std::span<const double>> view(const Chains& chains) {
  return {chains.begin(), chains.end()};
}

/// An autoregression that any language can repeat. Each further chain is shifted and widened, and
/// a `step` rounds the draws down, which makes ties.
struct Series {
  int chains, length;
  double phi, shift, spread, step;

  Chains make() const {
    Chains result(chains);
    std::int64_t state = 1;
    for (int c = 0; c < chains; ++c) {
      double x = 0;
      for (int i = 0; i < length; ++i) {
        state = state * 48271 % 2147483647;
        x = phi * x + (static_cast<double>(state) / 2147483647 - 0.5);
        const double value = x * (1 + spread * c) + shift * c;
        result[c].push_back(step > 0 ? std::floor(value / step) : value);
      }
    }
    return result;
  }
};

Chains gaussian_autoregression(int chains, int length, double phi) {
  Rng rng = make_rng(1);
  Chains result(chains, std::vector<double>(length));
  for (auto& chain : result) {
    double x = draw_normal(rng);
    for (double& draw : chain) draw = x = phi * x + std::sqrt(1 - phi * phi) * draw_normal(rng);
  }
  return result;
}

// ess_bulk, ess_tail, rhat, ess_basic and rhat_basic of R's posterior 1.4.0.
TEST(Diagnostics, MatchThePosteriorPackage) {
  const struct {
    Series series;
    double bulk, tail, rhat, quick_ess, quick_rhat;
  } cases[] = {
      {{4, 1000, 0.5, 0, 0, 0},
       1315.14775148,
       2123.71681646,
       1.00419299337,
       1351.53006533,
       1.00413352081},
      {{1, 501, 0.9, 0, 0, 0},
       29.4696630999,
       73.969154433,
       1.05623162189,
       29.0937191382,
       1.05709320716},
      {{3, 333, 0.3, 0, 0, 0.125},
       539.792197138,
       567.280157359,
       1.0003490911,
       559.412015495,
       1.00035730477},
      {{4, 200, 0.2, 0, 1, 0},
       542.583303033,
       103.294596686,
       1.20091847805,
       547.213569471,
       0.99774242328},
      {{2, 3000, 0.7, 0.5, 0, 0},
       5.87681837843,
       61.5175007363,
       1.25623324256,
       5.79108693426,
       1.26113002762},
      {{2, 5000, 0.995, 0, 0, 0},
       9.40649389335,
       22.7846336451,
       1.17625700764,
       10.1496779508,
       1.17293367966},
      {{4, 400, -0.4, 0, 0, 0},
       3950.94943032,
       1612.22995381,
       1.00127088264,
       3777.49422136,
       0.998070063746},
      {{2, 400, -0.9, 0, 0, 0},
       2322.47198959,
       244.267158684,
       1.00090800286,
       2322.47198959,
       0.99752390051},
      {{2, 13, 0.1, 0, 0, 0},
       15.830006103,
       11.7391304348,
       1.06395032212,
       15.2508818466,
       1.08884386847},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.series.phi);
    const Chains chains = c.series.make();
    const Mixing mixing = diagnose(view(chains));
    EXPECT_NEAR(mixing.ess_bulk / c.bulk, 1, 1e-9);
    EXPECT_NEAR(mixing.ess_tail / c.tail, 1, 1e-9);
    EXPECT_NEAR(mixing.rhat, c.rhat, 1e-9);
    EXPECT_FALSE(mixing.constant);
    const QuickMixing quick = diagnose_quickly(view(chains));
    EXPECT_NEAR(quick.ess / c.quick_ess, 1, 1e-9);
    EXPECT_NEAR(quick.rhat, c.quick_rhat, 1e-9);
  }
}

TEST(Diagnostics, EssOfAnAutoregressionIsKnown) {
  for (const double phi : {-0.3, 0.0, 0.5, 0.97}) {
    const Chains chains = gaussian_autoregression(4, 50'000, phi);
    const double expected = 200'000 * (1 - phi) / (1 + phi);
    // Four standard errors of a sum over a window of five autocorrelation times.
    const double tolerance = 4 * std::sqrt(20 / std::min(expected, 50'000.0));
    const Mixing mixing = diagnose(view(chains));
    EXPECT_NEAR(mixing.ess_bulk / expected, 1, tolerance) << phi;
    EXPECT_NEAR(diagnose_quickly(view(chains)).ess / expected, 1, tolerance) << phi;
    EXPECT_LT(mixing.rhat, 1.01);
  }
}

TEST(Diagnostics, RanksIgnoreAMonotoneTransformation) {
  Chains chains = gaussian_autoregression(2, 501, 0.6);
  const Mixing before = diagnose(view(chains));
  for (auto& chain : chains) {
    for (double& x : chain) x = std::exp(30 * x);
  }
  const Mixing after = diagnose(view(chains));
  EXPECT_DOUBLE_EQ(after.ess_bulk, before.ess_bulk);
  EXPECT_DOUBLE_EQ(after.ess_tail, before.ess_tail);
}

TEST(Diagnostics, ConstantMeansThatNoDrawDiffers) {
  Chains chains(2, std::vector<double>(101, 0.1));
  const Mixing fixed = diagnose(view(chains));
  EXPECT_TRUE(fixed.constant);
  EXPECT_EQ(fixed.rhat, 1);
  EXPECT_EQ(fixed.ess_bulk, 202);
  EXPECT_EQ(diagnose_quickly(view(chains)).rhat, 1);

  chains[1][50] = 0.2;  // The draw that splitting leaves out.
  EXPECT_FALSE(diagnose(view(chains)).constant);
  EXPECT_EQ(diagnose(view(chains)).ess_bulk, 0);
  EXPECT_EQ(diagnose_quickly(view(chains)).ess, 0);
}

TEST(Diagnostics, ChainsStuckApartHaveNotMixed) {
  const Chains chains{std::vector<double>(100, 0.1), std::vector<double>(100, 0.3)};
  const Mixing mixing = diagnose(view(chains));
  EXPECT_FALSE(mixing.constant);
  EXPECT_EQ(mixing.rhat, INFINITY);
  EXPECT_LT(mixing.ess_bulk, 4);
  EXPECT_LT(mixing.ess_tail, 4);
  EXPECT_EQ(diagnose_quickly(view(chains)).rhat, INFINITY);
}

TEST(Diagnostics, AnIndicatorCanConverge) {
  Chains chains = gaussian_autoregression(4, 2000, 0);
  for (auto& chain : chains) {
    for (double& x : chain) x = x > -2 ? 1 : 0;
  }
  const Mixing mixing = diagnose(view(chains));
  EXPECT_GT(mixing.ess_bulk, 4000);
  EXPECT_EQ(mixing.ess_tail, mixing.ess_bulk);
  EXPECT_LT(mixing.rhat, 1.01);
}

TEST(Diagnostics, ShortOrBrokenTracesNeverPass) {
  std::vector<Chains> cases{{}, {{}, {}}, gaussian_autoregression(4, kMinDrawsToDiagnose - 1, 0)};
  for (const double bad : {NAN, INFINITY}) {
    cases.push_back(gaussian_autoregression(2, 100, 0));
    cases.back()[1][7] = bad;
    EXPECT_TRUE(std::isnan(summarise(view(cases.back())).median));
  }
  for (const Chains& chains : cases) {
    const Mixing mixing = diagnose(view(chains));
    EXPECT_EQ(mixing.ess_bulk, 0);
    EXPECT_EQ(mixing.ess_tail, 0);
    EXPECT_EQ(mixing.rhat, INFINITY);
    EXPECT_EQ(diagnose_quickly(view(chains)).ess, 0);
    EXPECT_EQ(diagnose_quickly(view(chains)).rhat, INFINITY);
  }
}

TEST(NormalScores, MatchTheExactQuantiles) {
  for (const std::size_t count : {12, 131, 20'000}) {
    std::vector<PlacedDraw> draws(count);
    for (std::size_t i = 0; i < count; ++i) draws[i] = {static_cast<double>(i), i};
    std::vector<double> scores(count);
    NormalScores(count).assign(draws, scores.data());
    for (std::size_t i = 0; i < count; ++i) {
      const double p = (draws[i].value + 0.625) / (static_cast<double>(count) + 0.25);
      ASSERT_NEAR(scores[i], quantile(boost::math::normal(), p), 1e-11) << i;
    }
  }
}

TEST(Summarise, AgreesWithAFullSort) {
  EXPECT_TRUE(rc::check([] {
    const int length = *rc::gen::inRange(1, 300);
    const Chains chains = Series{3, length, 0.5, 0.1, 1, *rc::gen::element(0.0, 0.25)}.make();
    std::vector<double> all;
    for (const auto& chain : chains) all.insert(all.end(), chain.begin(), chain.end());
    std::ranges::sort(all);
    const int count = 3 * length;
    const auto quantile = [&](double p) {
      const double at = p * (count - 1);
      return std::lerp(all[static_cast<int>(at)], all[static_cast<int>(at) + 1], std::fmod(at, 1));
    };
    const int inside = (95 * count + 99) / 100;
    double shortest = INFINITY;
    for (int i = 0; i + inside <= count; ++i) {
      shortest = std::min(shortest, all[i + inside - 1] - all[i]);
    }

    const Summary summary = summarise(view(chains));
    RC_ASSERT(std::abs(summary.median - quantile(0.5)) < 1e-13);
    RC_ASSERT(std::abs(summary.q025 - quantile(0.025)) < 1e-13);
    RC_ASSERT(std::abs(summary.q975 - quantile(0.975)) < 1e-13);
    RC_ASSERT(summary.hpd_high - summary.hpd_low == shortest);
    RC_ASSERT(std::ranges::upper_bound(all, summary.hpd_high) -
                  std::ranges::lower_bound(all, summary.hpd_low) >=
              inside);
  }));
}

TEST(Summarise, PoolsChainsAndKeepsAFixedValueExact) {
  const Summary pooled = summarise(view({{1e9 + 1, 1e9 + 2}, {1e9 + 3, 1e9 + 6}}));
  EXPECT_EQ(pooled.mean, 1e9 + 3);
  EXPECT_DOUBLE_EQ(pooled.sd, std::sqrt(14.0 / 3));

  for (const int length : {1, 77}) {
    const Summary s = summarise(view({std::vector<double>(length, 0.1)}));
    for (const double x : {s.mean, s.median, s.q025, s.q975, s.hpd_low, s.hpd_high}) {
      EXPECT_EQ(x, 0.1);
    }
    EXPECT_EQ(s.sd, 0);
  }
}

}  // namespace
}  // namespace stemcrown
