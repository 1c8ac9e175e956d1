#include "traits/transition.hpp"

#include <Eigen/Cholesky>
#include <Eigen/LU>

namespace stemcrown::traits {

Flow::Flow(const Model& model, const Model::Regime& regime)
    : kind_(model.kind), states_(model.states()), target_(regime.target) {
  const int traits = model.traits();
  Matrix drift = Matrix::Zero(states_, states_);
  Matrix noise = drift;
  noise.bottomRightCorner(traits, traits) = regime.sigma2;
  if (kind_ != Model::Kind::kBrownian) {
    drift.bottomRightCorner(traits, traits) = -regime.pull;
    // Measured in each trait's own unit, so that the units do not change the number of doublings.
    const Vector unit = regime.sigma2.diagonal().cwiseSqrt().cwiseMax(1e-150);
    norm_ = (unit.cwiseInverse().asDiagonal() * regime.pull * unit.asDiagonal())
                .cwiseAbs()
                .rowwise()
                .sum()
                .maxCoeff();
    norm_ = std::isfinite(norm_) ? std::max(norm_, 1e-300) : 0;
  }
  if (kind_ == Model::Kind::kIntegratedOu) drift.topRightCorner(traits, traits).setIdentity();
  Matrix carry = Matrix::Identity(states_, states_);
  for (int k = 0; k < (kind_ == Model::Kind::kBrownian ? 1 : kTerms); ++k) {
    for (int cell = 0; cell < states_ * states_; ++cell) {
      carry_series_.push_back(carry(cell / states_, cell % states_));
      noise_series_.push_back(noise(cell / states_, cell % states_));
    }
    carry = Matrix(drift * carry) / (k + 1);
    const Matrix half = drift * noise;
    noise = (half + half.transpose()) / (k + 2);
  }
}

Matrix stationary_variance(const Model::Regime& regime) {
  const auto size = regime.sigma2.rows();
  // The general case takes the sixth power of the traits, and only a scalar pull allows many.
  const double pull = regime.pull(0, 0);
  if (pull > 0 && regime.pull == pull * Matrix::Identity(size, size))
    return regime.sigma2 / (2 * pull);
  Matrix equations = Matrix::Zero(size * size, size * size);
  for (int i = 0; i < size; ++i) {
    equations.block(i * size, i * size, size, size) += regime.pull;
    for (int j = 0; j < size; ++j)
      equations.block(i * size, j * size, size, size).diagonal().array() += regime.pull(i, j);
  }
  Matrix variance =
      equations.partialPivLu().solve(Matrix(regime.sigma2.reshaped())).reshaped(size, size);
  if (!variance.allFinite() || variance.llt().info() != Eigen::Success)
    variance.setConstant(std::nan(""));
  return variance;
}

Branches::Branches(const Phylogeny& phylogeny, const Painting& painting, const Model& model)
    : phylogeny_(phylogeny), painting_(painting), model_(model) {
  for (const Model::Regime& regime : model.regimes) flows_.emplace_back(model, regime);
}

BranchMap Branches::map(int v) const {
  const int states = model_.states();
  const int traits = model_.traits();
  BranchMap whole{Matrix::Identity(states, states), Matrix::Zero(states, states),
                  Matrix::Zero(states, model_.blocks * traits)};
  if (v == phylogeny_.tree->root()) {
    whole.carry.setZero();
    whole.gain.block(0, model_.root_block * traits, traits, traits).setIdentity();
    if (model_.root_velocity_block >= 0)
      whole.gain.block(traits, model_.root_velocity_block * traits, traits, traits).setIdentity();
    if (model_.stationary)
      whole.noise.bottomRightCorner(traits, traits) =
          stationary_variance(model_.regimes[painting_.along(v)[0].regime]);
    return whole;
  }
  Transition step(states);
  const auto read = [&](const std::vector<double>& cells, int columns) {
    return Matrix(Matrix::Map(cells.data(), columns, states).transpose());
  };
  upwards<0>(v, step, [&](int block) {
    whole.noise += Matrix(whole.carry * read(step.noise, states)) * Matrix(whole.carry.transpose());
    if (block >= 0)
      whole.gain.middleCols(block * traits, traits) +=
          Matrix(whole.carry * read(step.gain, traits));
    whole.carry = whole.carry * read(step.carry, states);
  });
  return whole;
}

}  // namespace stemcrown::traits
