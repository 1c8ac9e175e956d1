#include "stemcrown/traits/profile.hpp"

#include <numbers>

namespace stemcrown::traits {

bool Profile::is_separable(const Family& family, const Data& data) {
  if (family.sigma2 || family.root_value || family.optimum || family.error.size() > 0 ||
      data.errors.size() > 0)
    return false;
  if (data.values.cols() == 1) return true;
  const bool scalar =
      family.pull
          ? family.pull->isApprox(
                (*family.pull)(0, 0) * Matrix::Identity(data.values.cols(), data.values.cols()), 0)
          : family.pull_form == Family::Pull::kScalar;
  return scalar && (!family.estimates_error || family.error_follows_rate) && !data.values.hasNaN();
}

// The data are centred so that sums of squares lose nothing to a large mean.
Profile::Profile(const Phylogeny& phylogeny, const Family& family, const Data& data,
                 const Model::Regime& typical)
    : phylogeny_(phylogeny),
      family_(family),
      separable_(is_separable(family, data)),
      chart_(family, phylogeny, separable_, typical),
      centred_(data),
      centre_(centred_.centre()) {
  if (data.predictors.size() == 0) return;
  predictor_centre_ = data.predictors.colwise().mean();
  centred_.predictors.rowwise() -= predictor_centre_.transpose();
}

void Profile::fix_coefficients(Whitened& whitened, Vector& coefficients,
                               std::vector<int>& used) const {
  const auto traits = static_cast<int>(centre_.size());
  Matrix& gram = whitened.gram;
  for (int column = 0; column < gram.rows() - whitened.data_columns; ++column) {
    const std::size_t block = separable_ ? column : column / traits;
    if (block < chart_.blocks().size() && chart_.blocks()[block].hidden) continue;
    const auto role =
        block < chart_.blocks().size() ? chart_.blocks()[block].role : Block::Role::kDrift;
    const auto& given = role == Block::Role::kRoot ? family_.root_value : family_.optimum;
    if (!Block{role}.is_level() || !given) {
      used.push_back(column);
      continue;
    }
    coefficients[column] = (*given)[column % traits] - centre_[column % traits];
    gram.row(0) -= coefficients[column] * gram.row(1 + column);
    gram.col(0) -= coefficients[column] * gram.col(1 + column);
  }
}

void Profile::scale_by_rate(Solution& solution, const LeastSquares& fit) const {
  const auto traits = centre_.size();
  const double rows = solution.whitened.count;
  const double degrees = rows - (family_.restricted ? fit.rank : 0);
  const Matrix rate = fit.residual / degrees;
  const double spread =
      solution.whitened.log_determinant + (family_.restricted ? fit.log_determinant : 0);
  solution.log_likelihood =
      -(degrees * (traits * (std::log(2 * std::numbers::pi) + 1) + log_determinant(rate)) +
        traits * spread) /
      2;
  if (fits_exactly(fit.residual, solution.whitened.gram)) solution.log_likelihood = std::nan("");
  for (Model::Regime& regime : solution.model.regimes) {
    regime.sigma2 = Matrix(regime.sigma2(0, 0) * rate);
    regime.pull = Matrix(regime.pull(0, 0) * Matrix::Identity(traits, traits));
  }
  if (solution.model.error.size() > 0)
    solution.model.error = Matrix(solution.model.error(0, 0) * rate);
  solution.coefficients = fit.coefficients.transpose().reshaped();
  solution.covariance.resize(solution.coefficients.size(), solution.coefficients.size());
  for (int a = 0; a < fit.inverse.rows(); ++a) {
    for (int b = 0; b < fit.inverse.rows(); ++b) {
      solution.covariance.block(a * traits, b * traits, traits, traits) =
          fit.inverse(a, b) / (rows - fit.rank) * fit.residual;
    }
  }
  for (const int block : fit.aliased) {
    for (int trait = 0; trait < traits; ++trait)
      solution.aliased.push_back(static_cast<int>(block * traits + trait));
  }
}

// The log determinant of X'X, less that of a mean alone. Where the design X depends on the pull, a
// restricted likelihood without this term grows without bound as the pull, and X with it, vanishes.
double Profile::design_volume(Model model, std::vector<int> used, const LeastSquares& fit) const {
  for (Model::Regime& regime : model.regimes) regime.sigma2 *= 1e-100;
  model.stationary = false;
  model.error = Matrix::Identity(model.traits(), model.traits());
  const Data exact{centred_.tips, centred_.values, {}, centred_.predictors};
  std::erase_if(used, [&](int column) { return std::ranges::count(fit.aliased, column) > 0; });
  const LeastSquares plain(whiten(phylogeny_, family_.painting, model, exact), used);
  if (plain.rank < fit.rank) return std::nan("");
  return plain.log_determinant - model.traits() * std::log(centred_.tips.size());
}

Solution Profile::at(std::span<const double> point) const {
  Solution solution{.model = chart_.model(point)};
  Whitened& whitened = solution.whitened =
      whiten(phylogeny_, family_.painting, solution.model, centred_);
  solution.coefficients = Vector::Zero(whitened.gram.rows() - whitened.data_columns);
  std::vector<int> used;
  fix_coefficients(whitened, solution.coefficients, used);
  LeastSquares fit(whitened, used);
  if (family_.restricted && family_.kind != Model::Kind::kBrownian && solution.model.blocks > 1)
    fit.log_determinant -= design_volume(solution.model, used, fit);
  solution.rank = fit.rank;
  solution.residual = fit.residual;
  if (separable_) {
    solution.residual *= solution.model.regimes[0].sigma2(0, 0);
    scale_by_rate(solution, fit);
  } else {
    const double degrees = whitened.count - (family_.restricted ? fit.rank : 0);
    solution.log_likelihood =
        -(degrees * std::log(2 * std::numbers::pi) + whitened.log_determinant + fit.residual(0, 0) +
          (family_.restricted ? fit.log_determinant : 0)) /
        2;
    solution.coefficients += fit.coefficients.col(0);
    solution.covariance =
        fit.inverse * (family_.sigma2 ? 1 : degrees / (whitened.count - fit.rank));
    solution.aliased = fit.aliased;
  }
  undo_centring(solution);
  return solution;
}

// Every level takes back the traits' centre, less what the predictors' centre gives.
void Profile::undo_centring(Solution& solution) const {
  const auto traits = static_cast<int>(centre_.size());
  const auto blocks = static_cast<int>(chart_.blocks().size());
  for (int i = 0; i < blocks * traits; ++i) {
    const Block& block = chart_.blocks()[i / traits];
    if (block.hidden) solution.aliased.push_back(i);
    if (!block.is_level()) continue;
    solution.coefficients[i] += centre_[i % traits];
    for (int k = 0; k < predictor_centre_.size(); ++k) {
      const int slope = (blocks + k) * traits + i % traits;
      solution.coefficients[i] -= predictor_centre_[k] * solution.coefficients[slope];
      solution.covariance.row(i) -= predictor_centre_[k] * solution.covariance.row(slope);
      solution.covariance.col(i) -= predictor_centre_[k] * solution.covariance.col(slope);
    }
  }
}

}  // namespace stemcrown::traits
