#include "stemcrown/traits/states.hpp"

#include <Eigen/Cholesky>

#include "stemcrown/traits/least_squares.hpp"
#include "traits/transition.hpp"

namespace stemcrown::traits {
namespace {

// The variance may be singular.
Vector draw_noise(const Matrix& variance, Rng& rng) {
  const Eigen::LDLT<Matrix> factors(variance);
  Vector draw = factors.vectorD().cwiseMax(0).cwiseSqrt();
  for (double& entry : draw) entry *= draw_normal(rng);
  return factors.transpositionsP().transpose() * Vector(Matrix(factors.matrixL()) * draw);
}

}  // namespace

NodePredictors predictors_at_nodes(const Phylogeny& phylogeny, const Data& known) {
  // The slight error lets tips that are no time apart differ.
  const Model unit{.regimes = {{Matrix::Ones(1, 1)}},
                   .error = Matrix::Constant(1, 1, 1e-8 * phylogeny.height)};
  const Painting plain;
  Data centred = known;
  const Vector centre = centred.centre();
  const LeastSquares fit(whiten(phylogeny, plain, unit, centred), {0});
  NodePredictors found{Matrix(phylogeny.tree->node_count(), centre.size()),
                       {},
                       fit.residual / static_cast<double>(known.tips.size() - 1)};
  for (int k = 0; k < centre.size(); ++k) {
    const NodeStates own =
        ancestral_states(phylogeny, plain, unit, {known.tips, centred.values.col(k)},
                         fit.coefficients.col(k), fit.inverse);
    found.means.col(k) = own.means.array() + centre[k];
    found.spreads = own.variances;
  }
  for (int row = 0; row < known.values.rows(); ++row) {
    found.means.row(known.tips[row]) = known.values.row(row);
    found.spreads[known.tips[row]] = 0;
  }
  return found;
}

NodeStates ancestral_states(const Phylogeny& phylogeny, const Painting& painting,
                            const Model& model, const Data& data, const Vector& coefficients,
                            const Matrix& covariance, const NodePredictors& predictors) {
  const Tree& tree = *phylogeny.tree;
  std::vector<Evidence> evidence;
  whiten(phylogeny, painting, model, data, &evidence);
  const Branches branches(phylogeny, painting, model);
  const int states = model.states();
  const auto count = coefficients.size();
  // Each node's mean is linear in (1, coefficients).
  std::vector<Matrix> means(tree.node_count());
  std::vector<Matrix> variances(tree.node_count());
  NodeStates found{Matrix(tree.node_count(), model.traits()),
                   Matrix(tree.node_count(), model.traits())};
  for (int v = tree.root(); v >= 0; --v) {
    const BranchMap branch = branches.map(v);
    phylogeny.pulse({"nodes", tree.root() - v, tree.node_count()});
    Evidence& below = evidence[v];
    below.columns.rightCols(count) *= -1;
    Matrix gain = Matrix::Zero(states, below.view.rows());
    if (gain.size() > 0) {
      const Matrix shared = below.view * branch.noise;
      gain = Matrix(shared * Matrix(below.view.transpose()) + below.noise)
                 .ldlt()
                 .solve(shared)
                 .transpose();
    }
    const Matrix kept = Matrix::Identity(states, states) - gain * below.view;
    Matrix mean = Matrix::Zero(states, 1 + count);
    mean.middleCols(1, branch.gain.cols()) = branch.gain;
    variances[v] = kept * branch.noise;
    if (v != tree.root()) {
      const Matrix carried = kept * branch.carry;
      mean += branch.carry * means[tree.parent(v)];
      variances[v] += Matrix(carried * variances[tree.parent(v)]) * Matrix(carried.transpose());
    }
    means[v] = kept * mean + gain * below.columns;
    for (int trait = 0; trait < model.traits(); ++trait) {
      Vector slope = means[v].row(trait).tail(count);
      double variance = variances[v](trait, trait);
      if (predictors.means.size() > 0) {
        Vector effects(predictors.means.cols());
        for (int p = 0; p < effects.size(); ++p) {
          const int coefficient = (model.blocks + p) * model.traits() + trait;
          slope(coefficient) += predictors.means(v, p);
          effects(p) = coefficients(coefficient);
        }
        variance += predictors.spreads[v] * effects.dot(predictors.sigma2 * effects);
      }
      found.means(v, trait) = means[v](trait, 0) + slope.dot(coefficients);
      found.variances(v, trait) = std::max(0.0, variance + slope.dot(covariance * slope));
    }
  }
  return found;
}

Matrix simulate_data(const Phylogeny& phylogeny, const Painting& painting, const Model& model,
                     const Data& data, const Vector& coefficients, Rng& rng) {
  const Tree& tree = *phylogeny.tree;
  const Branches branches(phylogeny, painting, model);
  Matrix states = Matrix::Zero(model.states(), tree.node_count());
  for (int v = tree.root(); v >= 0; --v) {
    const BranchMap branch = branches.map(v);
    const Vector above = states.col(v == tree.root() ? v : tree.parent(v));
    states.col(v) = branch.carry * above +
                    branch.gain * Vector(coefficients.head(branch.gain.cols())) +
                    draw_noise(branch.noise, rng);
  }
  const int traits = model.traits();
  Matrix values(data.tips.size(), traits);
  for (int row = 0; row < values.rows(); ++row) {
    Vector own = states.col(data.tips[row]).head(traits);
    if (model.error.size() > 0) own += draw_noise(model.error, rng);
    for (int i = 0; i < data.errors.cols(); ++i)
      own[i] += std::sqrt(data.errors(row, i)) * draw_normal(rng);
    for (int k = 0; k < data.predictors.cols(); ++k)
      own += data.predictors(row, k) * coefficients.segment((model.blocks + k) * traits, traits);
    values.row(row) = own;
  }
  return values;
}

}  // namespace stemcrown::traits
