#include "stemcrown/likelihoods/sequence/substitution_model.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "likelihoods/sequence_cases.hpp"
#include "stemcrown/core/error.hpp"

namespace stemcrown::test {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

TEST(SubstitutionModel, EqualExchangeabilitiesMatchTheClosedFormInEveryEntry) {
  for (const std::vector<double>& pi :
       {std::vector{0.25, 0.25, 0.25, 0.25}, {0.5, 0.5 - 2e-12, 1e-12, 1e-12}, {0.6, 0, 0.4, 0}}) {
    const SubstitutionModel model({std::vector(6, 3.0), pi});
    const double speed = 1 / (1 - std::inner_product(pi.begin(), pi.end(), pi.begin(), 0.0));
    for (const double length : {0.0, 1e-100, 1e-12, 0.01, 1.0, 30.0, 1e6, 1e300}) {
      const std::vector<double> matrix = model.transition_matrix(length);
      for (int e = 0; e < 16; ++e) {
        const double exact = -std::expm1(-speed * length) * pi[e % 4] +
                             (e / 4 == e % 4 ? std::exp(-speed * length) : 0);
        EXPECT_NEAR(matrix[e], exact, 1e-13 * exact) << "length " << length << ", entry " << e;
      }
    }
  }
}

TEST(SubstitutionModel, AChangeThatTakesThreeStepsKeepsItsAccuracy) {
  // Only A-C, C-G and G-T exchange, each at a rate of 2/3.
  const SubstitutionModel model({{1, 0, 0, 1, 0, 1}, {1, 1, 1, 1}});
  const double exact = std::pow(2e-12 / 3, 3) / 6;
  EXPECT_NEAR(model.transition_matrix(1e-12)[3], exact, 1e-11 * exact);
}

TEST(SubstitutionModel, IsReversibleWithOneSubstitutionPerUnitLength) {
  Rng rng = make_rng(1);
  for (const int states : {4, 20}) {
    const SubstitutionModel model(random_parameters(rng, states, 1));
    const auto pi = model.frequencies();
    const std::vector<double> brief = model.transition_matrix(1e-10);
    const std::vector<double> longer = model.transition_matrix(0.8);
    double changed = 0;
    for (int i = 0; i < states; ++i) {
      for (int j = 0; j < states; ++j) {
        if (i != j) changed += pi[i] * brief[i * states + j];
        EXPECT_NEAR(pi[i] * longer[i * states + j], pi[j] * longer[j * states + i], 1e-15);
      }
    }
    EXPECT_NEAR(changed, 1e-10, 1e-18);
  }
}

TEST(SubstitutionModel, ASingleStateNeverChanges) {
  const SubstitutionModel model({std::vector(6, 1.0), {0, 1, 0, 0}});
  EXPECT_EQ(model.transition_matrix(2)[5], 1);
}

TEST(SubstitutionModel, RefusesParametersOutOfRange) {
  const std::vector<double> six(6, 1);
  const std::vector<double> four(4, 1);
  for (const SubstitutionParameters& bad : {SubstitutionParameters{six, {1, 1, 1}},
                                            {four, four},
                                            {six, {1, 1, 1, -1}},
                                            {six, {1, 1, 1, NAN}},
                                            {std::vector(6, 0.0), four},
                                            {six, four, 0, 1},
                                            {six, four, 4, 0}}) {
    EXPECT_THROW(SubstitutionModel{bad}, InputError);
    SubstitutionModel model({six, four});
    EXPECT_THROW(model.set_parameters(bad), InputError);
  }
}

TEST(GammaRates, ShapeOneGivesTheSlicesOfTheExponential) {
  const auto mean_above = [](double tail) { return tail > 0 ? tail * (1 - std::log(tail)) : 0; };
  std::vector<double> exact;
  for (int k = 5; k > 0; --k)
    exact.push_back(5 * (mean_above(k / 5.0) - mean_above((k - 1) / 5.0)));
  EXPECT_THAT(gamma_rates(1, 5), Pointwise(DoubleNear(1e-14), exact));
  EXPECT_THAT(gamma_rates(0.3, 1), testing::ElementsAre(1));
}

TEST(GammaRates, RiseAndAverageOneForEveryShape) {
  for (int step = -100; step <= 120; ++step) {
    const double shape = std::pow(10, step / 10.0);
    for (const int categories : {2, 4, 5, 32}) {
      const std::vector<double> rates = gamma_rates(shape, categories);
      EXPECT_GE(rates[0], 0) << shape;
      EXPECT_TRUE(std::ranges::is_sorted(rates)) << shape;
      EXPECT_NEAR(std::accumulate(rates.begin(), rates.end(), 0.0), categories, 1e-12) << shape;
    }
  }
}

TEST(GammaRates, ALargeShapeGivesTheHalvesOfTheNormal) {
  const double offset = std::sqrt(2 / M_PI / 1e6);
  EXPECT_THAT(gamma_rates(1e6, 2), Pointwise(DoubleNear(1e-9), {1 - offset, 1 + offset}));
}

}  // namespace
}  // namespace stemcrown::test
