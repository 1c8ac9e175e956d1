#include "stemcrown/traits/profile.hpp"

#include <Eigen/Cholesky>
#include <numbers>

#include "traits/gaps.hpp"
#include "traits/rate_iteration.hpp"

namespace stemcrown::traits {
namespace {

// From a model of one trait to one of all.
void multiply_by_rate(Model& model, const Matrix& rate) {
  for (Model::Regime& regime : model.regimes) {
    regime.sigma2 = Matrix(regime.sigma2(0, 0) * rate);
    regime.pull = Matrix(regime.pull(0, 0) * Matrix::Identity(rate.rows(), rate.rows()));
  }
  if (model.error.size() > 0) model.error = Matrix(model.error(0, 0) * rate);
}

Matrix rows_with_both(const Data& data) {
  const Matrix known = data.values.array().isFinite().cast<double>();
  return Matrix(known.transpose()) * known;
}

}  // namespace

// A point of the chart, for a table with gaps.
struct Profile::Gapped {
  Gapped(const Profile& whole, std::span<const double> point)
      : profile(whole),
        single(whole.chart_.model(point)),
        gaps(whole.phylogeny_, whole.family_.painting, single, whole.centred_) {}

  // The slope of the log-likelihood in the rate matrix R is R^-1 (scatter - rows R) R^-1 / 2.
  RateStep step(const Matrix& rate) {
    profile.phylogeny_.pulse();
    solution = profile.solve(single, gaps.whiten(rate), volume);
    if (!std::isfinite(solution.log_likelihood)) return {std::nan(""), rate};
    const bool restricted = profile.family_.restricted;
    const double spare = solution.whitened.count - (restricted ? solution.rank : 0);
    const Matrix scatter =
        gaps.scatter(solution.coefficients, restricted ? solution.covariance : Matrix());
    excess = scatter - gaps.filled().count * rate;
    // The best factor on the whole matrix has a closed form, and leaves the gaps' means alone.
    const double factor = solution.residual(0, 0) / spare;
    const double terms = restricted ? solution.rank / static_cast<double>(rate.rows()) : 0;
    const Matrix next = rate + excess / (gaps.filled().count - terms);
    const double moved =
        inverse_of(rate).cwiseProduct(next).sum() / static_cast<double>(rate.rows());
    return {solution.log_likelihood, next * (factor / moved)};
  }

  const Profile& profile;
  Model single;
  Gaps gaps;
  std::optional<double> volume{};
  Solution solution{};  // These two are of the last step.
  Matrix excess{};
};

bool Profile::is_separable(const Family& family, const Data& data) {
  return is_separable_but_for_gaps(family, data) &&
         (data.values.cols() == 1 || !data.values.hasNaN());
}

bool Profile::is_separable_but_for_gaps(const Family& family, const Data& data) {
  if (family.sigma2 || family.root_value || family.optimum || family.error.size() > 0 ||
      data.errors.size() > 0)
    return false;
  if (data.values.cols() == 1) return true;
  const bool scalar =
      family.pull
          ? family.pull->isApprox(
                (*family.pull)(0, 0) * Matrix::Identity(data.values.cols(), data.values.cols()), 0)
          : family.pull_form == Family::Pull::kScalar;
  return scalar && (!family.estimates_error || family.error_follows_rate);
}

// A search of the whole chart is slow, but copes with what the iteration does not: traits that are
// hardly ever measured together, and rows that could not both be complete, being no time apart.
bool Profile::suits_gaps(const Phylogeny& phylogeny, const Family& family, const Data& data) {
  constexpr double kLeastShared = 3;
  if (is_separable(family, data) || !is_separable_but_for_gaps(family, data)) return false;
  if (data.values.cols() > kMostOptimisedTraits) return true;
  const Data blank{data.tips, Matrix::Zero(data.values.rows(), 1)};
  return rows_with_both(data).minCoeff() >= kLeastShared &&
         std::isfinite(whiten(phylogeny, Painting(), {.regimes = {{Matrix::Ones(1, 1)}}}, blank)
                           .log_determinant);
}

// The data are centred so that sums of squares lose nothing to a large mean.
Profile::Profile(const Phylogeny& phylogeny, const Family& family, const Data& data,
                 const Model::Regime& typical)
    : phylogeny_(phylogeny),
      family_(family),
      separable_(is_separable(family, data)),
      has_gaps_(suits_gaps(phylogeny, family, data)),
      chart_(family, phylogeny, finds_rate(), typical),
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
  multiply_by_rate(solution.model, rate);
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
  const auto traits = separable_ ? 1 : centre_.size();
  const LeastSquares plain(has_gaps_ ? Gaps(phylogeny_, family_.painting, model, exact)
                                           .whiten(Matrix::Identity(traits, traits))
                                     : whiten(phylogeny_, family_.painting, model, exact),
                           used);
  if (plain.rank < fit.rank) return std::nan("");
  return plain.log_determinant - static_cast<double>(traits) * std::log(centred_.tips.size());
}

Solution Profile::at(std::span<const double> point, double rival) const {
  if (!has_gaps_) {
    const Model model = chart_.model(point);
    std::optional<double> volume;
    Solution solution = solve(model, whiten(phylogeny_, family_.painting, model, centred_), volume);
    undo_centring(solution);
    return solution;
  }
  Gapped own(*this, point);
  const Whitened& filled = own.gaps.filled();
  const Matrix start =
      last_rate_.size() > 0
          ? last_rate_
          : Matrix((filled.gram.diagonal().head(centre_.size()) / filled.count).asDiagonal());
  const auto [rate, converged] =
      settle_rate([&](const Matrix& at) { return own.step(at); }, start, filled.count, rival);
  if (converged) last_rate_ = rate;
  Solution solution = std::move(own.solution);
  solution.converged = converged;
  // Only the tree can make the covariance singular. A singular rate is a fault of the table.
  if (!std::isfinite(solution.log_likelihood))
    solution.whitened.log_determinant = filled.log_determinant;
  multiply_by_rate(solution.model, rate);
  undo_centring(solution);
  return solution;
}

double Profile::residual_squares(const Model& held) const {
  const std::vector<double> point = chart_.locate(held);
  const Matrix& rate = held.regimes[0].sigma2;
  if (separable_) return inverse_of(rate).cwiseProduct(at(point).residual).sum();
  if (!has_gaps_) return at(point).residual(0, 0);
  Gapped own(*this, point);
  own.step(rate / own.single.regimes[0].sigma2(0, 0));
  return own.solution.residual(0, 0);
}

Matrix Profile::rate_degrees(std::span<const double> point, const Solution& best) const {
  const auto traits = static_cast<int>(centre_.size());
  if (!has_gaps_) {
    const double rows = best.whitened.count - (family_.restricted ? best.rank : 0);
    return Matrix::Constant(traits, traits, separable_ ? rows : kInfinity);
  }
  if (traits > kMostTraitsForInformation)
    return rows_with_both(centred_).array() - (family_.restricted ? 1.0 * best.rank / traits : 0);
  // The observed information is found from differences of the slope. With R = L (I + X) L', the
  // entries of X are coordinates in which it is near a multiple of the identity.
  constexpr double kStep = 1e-5;
  Gapped own(*this, point);
  const Matrix rate = best.model.regimes[0].sigma2 / own.single.regimes[0].sigma2(0, 0);
  const Matrix root = rate.llt().matrixL();
  std::vector<std::pair<int, int>> entries;
  for (int i = 0; i < traits; ++i) {
    for (int j = 0; j <= i; ++j) entries.emplace_back(i, j);
  }
  const auto count = std::ssize(entries);
  const auto direction = [&](int k) {
    const Matrix half = root.col(entries[k].first) * root.col(entries[k].second).transpose();
    return Matrix(half + Matrix(half.transpose()));
  };
  const auto slopes = [&](const Matrix& at) {
    const bool is_sound = std::isfinite(own.step(at).log_likelihood);
    if (!is_sound) return Vector(Vector::Constant(count, std::nan("")));
    const Matrix side = inverse_of(at) * root;
    const Matrix all = Matrix(side.transpose()) * Matrix(own.excess * side);
    Vector found(count);
    for (int k = 0; k < count; ++k) found[k] = all(entries[k].first, entries[k].second);
    return found;
  };
  const Vector here = slopes(rate);
  Matrix information(count, count);
  Matrix changes(count, count);  // Of each entry of R, along each coordinate.
  for (int k = 0; k < count; ++k) {
    const Matrix change = direction(k);
    information.col(k) = (here - slopes(rate + kStep * change)) / kStep;
    for (int e = 0; e < count; ++e) changes(k, e) = change(entries[e].first, entries[e].second);
  }
  information = Matrix(information + Matrix(information.transpose())) / 2;
  Matrix degrees = Matrix::Constant(traits, traits, std::nan(""));
  if (std::isnan(log_determinant(information - 1e-3 * Matrix::Identity(count, count))))
    return degrees;
  const Vector variances = changes.cwiseProduct(inverse_of(information) * changes).colwise().sum();
  for (int e = 0; e < count; ++e) {
    const auto [i, j] = entries[e];
    degrees(i, j) = degrees(j, i) = (rate(i, i) * rate(j, j) + square(rate(i, j))) / variances[e];
  }
  return degrees;
}

// The means are still those of the centred data. `volume` keeps design_volume() for the next call.
Solution Profile::solve(Model model, Whitened given, std::optional<double>& volume) const {
  Solution solution{.model = std::move(model), .whitened = std::move(given)};
  Whitened& whitened = solution.whitened;
  solution.coefficients = Vector::Zero(whitened.gram.rows() - whitened.data_columns);
  std::vector<int> used;
  fix_coefficients(whitened, solution.coefficients, used);
  LeastSquares fit(whitened, used);
  if (family_.restricted && family_.kind != Model::Kind::kBrownian && solution.model.blocks > 1) {
    if (!volume) volume = design_volume(solution.model, used, fit);
    fit.log_determinant -= *volume;
  }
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
