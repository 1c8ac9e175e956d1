// Pruning against the dense covariance, whose moments come from integrating the model's equations.

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <Eigen/Cholesky>
#include <numbers>

#include "stemcrown/traits/least_squares.hpp"
#include "stemcrown/traits/states.hpp"
#include "traits/random_case.hpp"
#include "traits/transition.hpp"

namespace stemcrown::traits {
namespace {

Matrix times(const Matrix& a, const Matrix& b) { return a.lazyProduct(b); }
Matrix flip(const Matrix& a) { return a.transpose(); }

Matrix random_variance(int size, Rng& rng) {
  const Matrix root = normal_matrix(size, size, rng);
  return times(root, flip(root)) / size + 0.2 * Matrix::Identity(size, size);
}

// General, singular, defective, zero or, if it must be stable, a rotation with some decay.
Matrix random_pull(int size, bool stable, Rng& rng) {
  Matrix pull = normal_matrix(size, size, rng);
  if (stable) return random_variance(size, rng) + pull - flip(pull);
  const int form = draw_index(rng, 4);
  if (form == 1) pull.row(0).setZero();
  if (form == 2)
    pull = Matrix(pull.triangularView<Eigen::StrictlyUpper>()) + 2 * Matrix::Identity(size, size);
  if (form == 3) pull.setZero();
  return pull;
}

struct Case {
  explicit Case(std::uint64_t seed)
      : rng(make_rng(seed)),
        shape(3 + draw_index(rng, 6), 0.3, rng),
        tree(shape.dated.tree),
        phylogeny(shape.phylogeny) {
    const int size = 1 + draw_index(rng, 5);
    model.kind = static_cast<Model::Kind>(draw_index(rng, size > 3 ? 2 : 3));
    model.stationary = model.kind != Model::Kind::kBrownian && flips();
    model.blocks = 3;
    model.root_velocity_block = model.kind == Model::Kind::kIntegratedOu ? 1 : -1;
    for (int r = 0; r < 2; ++r)
      model.regimes.push_back(
          {random_variance(size, rng), random_pull(size, model.stationary, rng), r + 1});
    const bool has_error = flips();
    if (has_error) model.error = random_variance(size, rng) / 10;
    std::vector<double> lengths = phylogeny.lengths;
    painting = Painting({}, {"a", "b"});
    painting.segments.clear();
    for (int v = 0; v <= tree.root(); ++v) {
      if (tree.is_tip(v)) lengths[v] = has_error && flips() ? 0 : 0.3 + draw_uniform(rng);
      painting.starts.push_back(static_cast<int>(painting.segments.size()));
      const double share = flips() ? 1 : draw_uniform(rng);
      for (const double own : {share, 1 - share})
        painting.segments.push_back({draw_index(rng, 2), own});
    }
    painting.starts.push_back(static_cast<int>(painting.segments.size()));
    phylogeny = Phylogeny(tree, lengths);
    for (int tip = 0; tip < tree.tip_count(); ++tip)
      data.tips.insert(data.tips.end(), tip == 0 ? 1 : draw_index(rng, has_error ? 3 : 2), tip);
    const auto rows = static_cast<int>(data.tips.size());
    data.values = normal_matrix(rows, size, rng);
    for (double& cell : data.values.reshaped().tail(data.values.size() - 1))
      cell = draw_uniform(rng) < 0.2 ? std::nan("") : cell;
    if (flips()) data.errors = normal_matrix(rows, size, rng).cwiseAbs() / 10;
    data.predictors = normal_matrix(rows, 1, rng);
    coefficients = normal_matrix(4 * size, 1, rng);
  }

  bool flips() { return draw_index(rng, 2) == 1; }

  Rng rng;
  RandomTree shape;
  const Tree& tree;
  Phylogeny phylogeny;
  Painting painting;
  Model model;
  Data data;
  Vector coefficients;
};

// The joint normal distribution of the states of all nodes, and that of the data.
struct Dense {
  explicit Dense(const Case& c)
      : size(c.model.traits()),
        states(c.model.states()),
        mean(Vector::Zero(c.tree.node_count() * states)),
        covariance(Matrix::Zero(mean.size(), mean.size())) {
    const int root = c.tree.root() * states;
    mean.segment(root, size) = c.coefficients.head(size);
    if (states > size) mean.segment(root + size, size) = c.coefficients.segment(size, size);
    if (c.model.stationary) {
      const Model::Regime& regime = c.model.regimes[c.painting.along(c.tree.root())[0].regime];
      const Matrix variance = stationary_variance(regime);
      RC_ASSERT((times(regime.pull, variance) + times(variance, flip(regime.pull)) - regime.sigma2)
                    .norm() < 1e-10);
      covariance.block(root + states - size, root + states - size, size, size) = variance;
    }
    for (int v = c.tree.root() - 1; v >= 0; --v) descend(c, v);
    observe(c);
  }

  void descend(const Case& c, int v) {
    const int above = c.tree.parent(v) * states;
    // Side by side: the variance, the map from the parent's state, and the mean.
    Matrix all(states, 2 * states + 1);
    all << covariance.block(above, above, states, states), Matrix::Identity(states, states),
        mean.segment(above, states);
    for (const auto& segment : c.painting.along(v))
      integrate(c, c.model.regimes[segment.regime], segment.share * c.phylogeny.lengths[v], all);
    const Matrix with_others =
        times(all.middleCols(states, states), covariance.middleRows(above, states));
    covariance.middleRows(v * states, states) = with_others;
    covariance.middleCols(v * states, states) = flip(with_others);
    covariance.block(v * states, v * states, states, states) = all.leftCols(states);
    mean.segment(v * states, states) = all.rightCols(1);
  }

  void integrate(const Case& c, const Model::Regime& regime, double duration, Matrix& all) const {
    Matrix drift = Matrix::Zero(states, states);
    Matrix push = Matrix::Zero(states, 2 * states + 1);
    const Matrix target = c.coefficients.segment(regime.target * size, size);
    const bool pulled = c.model.kind != Model::Kind::kBrownian;
    if (pulled) drift.bottomRightCorner(size, size) = -regime.pull;
    if (states > size) drift.topRightCorner(size, size).setIdentity();
    push.block(states - size, states - size, size, size) = regime.sigma2;
    push.bottomRightCorner(size, 1) = pulled ? times(regime.pull, target) : target;
    const auto slope = [&](const Matrix& at) {
      Matrix own = times(drift, at);
      own.leftCols(states) += flip(own.leftCols(states));
      return Matrix(own + push);
    };
    const int steps = 1 + static_cast<int>(400 * duration);
    for (int i = 0; i < steps; ++i) {
      Matrix next = all;
      for (const int order : {4, 3, 2, 1}) next = all + duration / steps / order * slope(next);
      all = next;
    }
  }

  void observe(const Case& c) {
    std::vector<std::pair<int, int>> cells;
    for (int row = 0; row < c.data.values.rows(); ++row) {
      for (int trait = 0; trait < size; ++trait) {
        if (!std::isnan(c.data.values(row, trait))) cells.emplace_back(row, trait);
      }
    }
    const auto count = std::ssize(cells);
    Matrix pick = Matrix::Zero(count, mean.size());
    data_covariance = Matrix::Zero(count, count);
    residuals.resize(count, 1);
    for (int i = 0; i < count; ++i) {
      const auto [row, trait] = cells[i];
      pick(i, c.data.tips[row] * states + trait) = 1;
      residuals(i, 0) = c.data.values(row, trait) - mean[c.data.tips[row] * states + trait] -
                        c.data.predictors(row, 0) * c.coefficients[3 * size + trait];
      for (int j = 0; j < count && c.model.error.size() > 0; ++j)
        data_covariance(i, j) = cells[j].first == row ? c.model.error(trait, cells[j].second) : 0;
      if (c.data.errors.size() > 0) data_covariance(i, i) += c.data.errors(row, trait);
    }
    with_nodes = times(pick, covariance);
    data_covariance += times(with_nodes, flip(pick));
  }

  int size;
  int states;
  Vector mean;
  Matrix covariance;
  Matrix data_covariance;
  Matrix with_nodes;
  Matrix residuals;
};

RC_GTEST_PROP(Pruning, GivesTheDenseLikelihoodAndNodeStates, (std::uint64_t seed)) {
  const Case c(seed);
  const Dense dense(c);
  const Eigen::LLT<Matrix> factor(dense.data_covariance);
  const Matrix weighted = factor.solve(dense.residuals);
  const double expected =
      -(weighted.rows() * std::log(2 * std::numbers::pi) + log_determinant(dense.data_covariance) +
        times(flip(dense.residuals), weighted)(0, 0)) /
      2;
  const auto close = [](double found, double right) {
    return std::abs(found - right) < 1e-6 * (1 + std::abs(right));
  };
  RC_ASSERT(close(whiten(c.phylogeny, c.painting, c.model, c.data).log_likelihood(c.coefficients),
                  expected));

  const NodeStates states =
      ancestral_states(c.phylogeny, c.painting, c.model, c.data, c.coefficients,
                       Matrix::Zero(c.coefficients.size(), c.coefficients.size()));
  const Matrix gains = times(flip(dense.with_nodes), weighted);
  const Matrix explained = times(flip(dense.with_nodes), factor.solve(dense.with_nodes));
  for (int v = 0; v <= c.tree.root(); ++v) {
    for (int trait = 0; trait < dense.size; ++trait) {
      const int i = v * dense.states + trait;
      RC_ASSERT(close(states.means(v, trait), dense.mean[i] + gains(i, 0)));
      RC_ASSERT(close(states.variances(v, trait), dense.covariance(i, i) - explained(i, i)));
    }
  }
}

RC_GTEST_PROP(SimulatedTraits, HaveAChiSquareDistanceFromTheirMean, (std::uint64_t seed)) {
  constexpr int kDraws = 20;
  Case c(seed);
  double squares = 0;
  double count = 0;
  for (int i = 0; i < kDraws; ++i) {
    c.data.values = simulate_data(c.phylogeny, c.painting, c.model, c.data, c.coefficients, c.rng);
    Whitened whitened = whiten(c.phylogeny, c.painting, c.model, c.data);
    const double with_distance = whitened.log_likelihood(c.coefficients);
    whitened.gram.setZero();
    squares += 2 * (whitened.log_likelihood(c.coefficients) - with_distance);
    count += whitened.count;
  }
  // The cube root of a chi-square is close to normal.
  RC_ASSERT(std::abs(std::cbrt(squares / count) - 1 + 2 / (9 * count)) <
            5 * std::sqrt(2 / (9 * count)));
}

}  // namespace
}  // namespace stemcrown::traits
