// Tables with missing cells, against the pruning of all traits at once, which dense_test.cpp
// checks.

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "stemcrown/traits/fit.hpp"
#include "stemcrown/traits/nested_test.hpp"
#include "stemcrown/traits/states.hpp"
#include "traits/gaps.hpp"
#include "traits/random_case.hpp"

namespace stemcrown::traits {
namespace {

Matrix correlated_rate(int traits, Rng& rng) {
  const Matrix root = normal_matrix(traits, traits, rng);
  return root.lazyProduct(root.transpose()) / traits + Matrix::Identity(traits, traits) / 2;
}

void remove_cells(Data& data, double share, Rng& rng) {
  for (double& cell : data.values.bottomRows(data.values.rows() - 1).reshaped())
    cell = draw_uniform(rng) < share ? std::nan("") : cell;
}

Painting two_regimes(const Tree& tree, Rng& rng) {
  std::vector<int> regimes(tree.node_count());
  for (int& regime : regimes) regime = draw_index(rng, 2);
  return Painting(regimes, {"a", "b"});
}

RC_GTEST_PROP(Gaps, GiveTheGramMatrixOfAllTraitsAndTheSlopeOfItsLikelihood, (std::uint64_t seed)) {
  Rng rng = make_rng(seed);
  const RandomTree shape(3 + draw_index(rng, 20), 0.2, rng);
  const Painting painting = two_regimes(shape.dated.tree, rng);
  const int traits = 2 + draw_index(rng, 4);
  Model single{.kind = static_cast<Model::Kind>(draw_index(rng, 3)), .blocks = 3};
  single.stationary = single.kind != Model::Kind::kBrownian && draw_index(rng, 2) == 1;
  for (int r = 1; r <= 2; ++r) {
    single.regimes.push_back(
        {Matrix::Constant(1, 1, r), Matrix::Constant(1, 1, 0.1 + 3 * draw_uniform(rng)), r});
  }
  single.error = Matrix::Constant(1, 1, 0.01);
  Data data;
  for (int tip = 0; tip < shape.dated.tree.tip_count(); ++tip)
    data.tips.insert(data.tips.end(), tip == 0 ? 1 : draw_index(rng, 3), tip);
  const auto rows = static_cast<int>(data.tips.size());
  data.values = normal_matrix(rows, traits, rng);
  data.predictors = normal_matrix(rows, 1, rng);
  remove_cells(data, 0.6 * draw_uniform(rng), rng);
  const auto of_all = [&](const Matrix& rate) {
    Model model = single;
    for (Model::Regime& own : model.regimes)
      own = {own.sigma2(0, 0) * rate, own.pull(0, 0) * Matrix::Identity(traits, traits),
             own.target};
    model.error = single.error(0, 0) * rate;
    return whiten(shape.phylogeny, painting, model, data);
  };

  const Matrix rate = correlated_rate(traits, rng);
  Gaps gaps(shape.phylogeny, painting, single, data);
  const Whitened found = gaps.whiten(rate);
  const Whitened expected = of_all(rate);
  RC_ASSERT(found.count == expected.count);
  RC_ASSERT(std::abs(found.log_determinant - expected.log_determinant) < 1e-8);
  RC_ASSERT((found.gram - expected.gram).norm() < 1e-8 * expected.gram.norm());

  constexpr double kStep = 1e-5;
  const Vector coefficients = normal_matrix(4 * traits, 1, rng);
  const Matrix change = correlated_rate(traits, rng);
  const double slope = (of_all(rate + kStep * change).log_likelihood(coefficients) -
                        of_all(rate - kStep * change).log_likelihood(coefficients)) /
                       (2 * kStep);
  const Matrix precision = inverse_of(rate);
  const Matrix excess = gaps.scatter(coefficients) - rows * rate;
  const double by_scatter = Matrix(precision * excess).cwiseProduct(change * precision).sum() / 2;
  RC_ASSERT(std::abs(by_scatter - slope) < 1e-5 * (1 + std::abs(slope)));
}

// Known errors of 0 change no likelihood, but make a fit search the whole rate matrix.
TEST(StatisticalGaps, GiveTheFitsOfASearchOverAllParameters) {
  using enum Model::Kind;
  Rng rng = make_rng(1);
  const RandomTree shape(40, 0, rng);
  const Painting painting = two_regimes(shape.dated.tree, rng);
  Data data = shape.rows();
  data.values = simulate_data(
      shape.phylogeny, Painting(),
      {.kind = kOu, .regimes = {{correlated_rate(3, rng), 2 * Matrix::Identity(3, 3), 0}}}, data,
      Vector::Ones(3), rng);
  data.predictors = normal_matrix(40, 1, rng);
  remove_cells(data, 0.2, rng);
  Data searched = data;
  searched.errors = Matrix::Zero(40, 3);
  const Labels labels{{"x", "y", "z"}, {"w"}};
  for (const bool restricted : {false, true}) {
    const Family plain{.restricted = restricted};
    const Fit plain_fit = fit_family(shape.phylogeny, plain, data);
    for (Family family :
         {Family{.kind = kOu}, Family{.kind = kIntegratedOu},
          Family{.kind = kOu, .painting = painting, .targets_differ = true},
          Family{.painting = painting, .rates_differ = true}, Family{.estimates_lambda = true}}) {
      family.restricted = restricted;
      ASSERT_TRUE(Profile(shape.phylogeny, family, data, {}).finds_rate());
      const Fit found = fit_family(shape.phylogeny, family, data, &labels);
      const Fit expected = fit_family(shape.phylogeny, family, searched, &labels);
      EXPECT_NEAR(found.best.log_likelihood, expected.best.log_likelihood, 1e-6);
      EXPECT_EQ(found.parameters, expected.parameters);
      EXPECT_NEAR(nested_p_value(shape.phylogeny, {plain, data, plain_fit}, {family, data, found}),
                  nested_p_value(shape.phylogeny,
                                 {plain, searched, fit_family(shape.phylogeny, plain, searched)},
                                 {family, searched, expected}),
                  1e-4);
      ASSERT_EQ(found.estimates.size(), expected.estimates.size());
      for (std::size_t i = 0; i < found.estimates.size(); ++i) {
        const Estimate& right = expected.estimates[i];
        if (std::isnan(right.error)) continue;
        EXPECT_NEAR(found.estimates[i].value, right.value, 1e-2 * right.error) << right.name;
        EXPECT_NEAR(found.estimates[i].error, right.error, 1e-2 * right.error) << right.name;
      }
    }
  }
}

TEST(StatisticalGaps, AllowManyTraits) {
  constexpr int kTraits = 35;
  Rng rng = make_rng(2);
  const RandomTree shape(120, 0, rng);
  Data data = shape.rows();
  data.values =
      simulate_data(shape.phylogeny, Painting(), {.regimes = {{correlated_rate(kTraits, rng)}}},
                    data, Vector::Zero(kTraits), rng);
  remove_cells(data, 0.02, rng);
  const Fit fit = fit_family(shape.phylogeny, {}, data);
  ASSERT_TRUE(fit.converged);
  const auto at = [&](const Matrix& rate) {
    return whiten(shape.phylogeny, Painting(), {.regimes = {{rate}}}, data)
        .log_likelihood(fit.best.coefficients);
  };
  const Matrix& rate = fit.best.model.regimes[0].sigma2;
  EXPECT_NEAR(at(rate), fit.best.log_likelihood, 1e-6);
  for (int i = 0; i < 5; ++i) {
    const Matrix change = 1e-4 * (correlated_rate(kTraits, rng) - correlated_rate(kTraits, rng));
    EXPECT_LT(std::max(at(rate + change), at(rate - change)), at(rate));
  }
}

}  // namespace
}  // namespace stemcrown::traits
