#include "traits/shift_scores.hpp"

#include <fmt/format.h>

#include <Eigen/Cholesky>
#include <numbers>

#include "stemcrown/core/error.hpp"
#include "stemcrown/core/numeric.hpp"
#include "stemcrown/traits/least_squares.hpp"

namespace stemcrown::traits {
namespace {

// A shift that the others all but imply leaves no group of its own.
constexpr double kImplied = 1e-9;

ShiftScores::Set edited(ShiftScores::Set shifts, int removed, int added) {
  std::erase(shifts, removed);
  if (added != kNoNode) shifts.insert(std::ranges::upper_bound(shifts, added), added);
  return shifts;
}

}  // namespace

// On the shifts, and last on the root.
struct ShiftScores::Regression {
  Matrix products;
  Matrix inverse;
  Matrix coefficients;
  Matrix residual;
};

ShiftScores::ShiftScores(const MeasuredTree& tree, std::span<const double> ages,
                         const Matrix& values, double pull, double noise)
    : tree_(tree),
      pull_(pull),
      shares_(tree.size()),
      precisions_(tree.size()),
      lengths_(tree.size()),
      own_products_(tree.size()) {
  const int root = tree.size() - 1;
  std::vector<double> inside(tree.size());  // The precision of each clade's mean.
  for (int v = 0; v <= root; ++v) {
    lengths_[v] = std::exp(-2 * pull * ages[v]) *
                  (v == root ? 1 : -std::expm1(-2 * pull * (ages[tree.parents[v]] - ages[v])));
    if (v < tree.tip_count) lengths_[v] = std::max(lengths_[v] + noise, 1e-14);
    precisions_[v] = 1 / (lengths_[v] + (v < tree.tip_count ? 0 : 1 / inside[v]));
    log_determinant_ +=
        v < tree.tip_count ? std::log(lengths_[v]) : std::log1p(lengths_[v] * inside[v]);
    if (v != root) inside[tree.parents[v]] += precisions_[v];
  }
  std::vector<double> outside(tree.size());  // The variance of each node given all other tips.
  for (int v = root; v >= 0; --v) {
    double at_parent = 0;
    if (v != root) {
      const int parent = tree.parents[v];
      shares_[v] = precisions_[v] / inside[parent];
      at_parent =
          outside[parent] / (1 + outside[parent] * std::max(0.0, inside[parent] - precisions_[v]));
    }
    outside[v] = at_parent + lengths_[v];
    own_products_[v] = 1 / (at_parent + 1 / precisions_[v]);
  }
  value_products_.resize(tree.size(), values.cols());
  for (int trait = 0; trait < values.cols(); ++trait)
    value_products_.col(trait) = clade_sums(values.col(trait));
  squares_ = Matrix(values.transpose()) * Matrix(value_products_.topRows(tree.tip_count));
}

// The sums of V^-1 y over each clade: how far its mean lies from its parent's best estimate.
Vector ShiftScores::clade_sums(const Vector& at_tips) const {
  const int root = tree_.size() - 1;
  Vector sums = Vector::Zero(tree_.size());
  sums.head(tree_.tip_count) = at_tips;
  for (int v = 0; v < root; ++v) sums[tree_.parents[v]] += shares_[v] * sums[v];
  std::vector<double> estimates(tree_.size());
  for (int v = root; v >= 0; --v) {
    const double above = v == root ? 0 : estimates[tree_.parents[v]];
    sums[v] = precisions_[v] * (sums[v] - above);
    estimates[v] = above + lengths_[v] * sums[v];
  }
  return sums;
}

const Vector& ShiftScores::products_with(int v) {
  Vector& products = products_[v];
  if (products.size() > 0) return products;
  Vector indicator = Vector::Zero(tree_.size());
  indicator[v] = 1;
  for (int w = v - 1; w >= 0; --w) indicator[w] = indicator[tree_.parents[w]];
  return products = clade_sums(indicator.head(tree_.tip_count));
}

ShiftScores::Regression ShiftScores::regress(const Set& shifts) {
  constexpr std::size_t kMostHeld = 2'000'000;
  if (products_.size() * tree_.size() > kMostHeld) {
    std::erase_if(products_, [&](const auto& entry) {
      return !std::ranges::binary_search(shifts, entry.first);
    });
  }
  const Set terms = edited(shifts, kNoNode, tree_.size() - 1);
  const auto count = std::ssize(terms);
  Regression fit{Matrix(tree_.size(), count), {}, {}, {}};
  for (int j = 0; j < count; ++j) fit.products.col(j) = products_with(terms[j]);
  const Matrix with_values = value_products_(terms, Eigen::indexing::all);
  fit.inverse = inverse_of(fit.products(terms, Eigen::indexing::all));
  fit.coefficients = fit.inverse * with_values;
  fit.residual = squares_ - Matrix(with_values.transpose()) * fit.coefficients;
  if (fits_exactly(fit.residual, squares_)) {
    throw InputError(fmt::format(
        "a trait is constant within the groups that {0} shift{1} make{2}, so its likelihood has no "
        "maximum. If it is a category, leave it out of traits.columns; otherwise set "
        "traits.shifts.max below {0}",
        shifts.size(), shifts.size() == 1 ? "" : "s", shifts.size() == 1 ? "s" : ""));
  }
  return fit;
}

double ShiftScores::log_likelihood_of(double log_determinant) const {
  const double tips = tree_.tip_count;
  const auto traits = static_cast<double>(squares_.rows());
  return -(tips * (traits * (std::log(2 * std::numbers::pi / tips) + 1) + log_determinant) +
           traits * log_determinant_) /
         2;
}

double ShiftScores::log_likelihood(const Set& shifts) {
  return log_likelihood_of(log_residual(shifts));
}

double ShiftScores::log_residual(const Set& shifts) {
  return log_determinant(regress(shifts).residual);
}

double ShiftScores::restricted_log_likelihood(const Set& shifts) {
  const Regression fit = regress(shifts);
  const auto spare = static_cast<double>(tree_.tip_count - fit.inverse.rows());
  const auto traits = static_cast<double>(squares_.rows());
  return -(spare * log_determinant(fit.residual) +
           traits * (log_determinant_ - log_determinant(fit.inverse))) /
         2;
}

// Adding or removing a term changes the residual by a matrix of rank one, so with the residual
// scaled to the identity, each new determinant comes from a few dot products.
ShiftScores::Neighbours ShiftScores::neighbours(const Set& shifts, int larger_count) {
  const Regression fit = regress(shifts);
  const double base = log_determinant(fit.residual);
  Neighbours found{log_likelihood_of(base), {}, {}, {}};
  if (std::isnan(base)) return found;
  const Matrix scaling = inverse_of(fit.residual) * Matrix(fit.residual.llt().matrixL());
  const Matrix slopes = Matrix(value_products_ - fit.products * fit.coefficients) * scaling;
  const Matrix effects = fit.coefficients * scaling;
  const Matrix overlap = fit.products * fit.inverse;
  const Matrix agreement = slopes * Matrix(effects.transpose());
  const Vector room = own_products_ - overlap.cwiseProduct(fit.products).rowwise().sum();
  const Vector gains = slopes.rowwise().squaredNorm();
  const int branches = tree_.size() - 1;

  std::vector<std::pair<double, int>> additions;
  for (int v = 0; v < branches; ++v) {
    if (room[v] > kImplied * own_products_[v])
      additions.emplace_back(std::max(1 - gains[v] / room[v], kEpsilon), v);
  }
  const auto end =
      additions.begin() + std::min<std::ptrdiff_t>(larger_count, std::ssize(additions));
  std::partial_sort(additions.begin(), end, additions.end());
  for (auto own = additions.begin(); own != end; ++own) {
    found.larger.push_back(
        {log_likelihood_of(base + std::log(own->first)), edited(shifts, kNoNode, own->second)});
  }
  for (int j = 0; j < std::ssize(shifts); ++j) {
    const double weight = 1 / fit.inverse(j, j);
    const double effect = effects.row(j).squaredNorm();
    const double without = 1 + weight * effect;
    std::pair<double, int> best{kInfinity, kNoNode};
    for (int v = 0; v < branches; ++v) {
      const double freed = weight * overlap(v, j);
      const double space = room[v] + freed * overlap(v, j);
      const double along = agreement(v, j) + freed * effect;
      const double ratio = without - (without * (gains[v] + freed * (agreement(v, j) + along)) -
                                      weight * along * along) /
                                         space;
      if (ratio < best.first && ratio > 0 && space > kImplied * own_products_[v]) best = {ratio, v};
    }
    if (const double value = log_likelihood_of(base + std::log(without));
        value > found.smaller.log_likelihood) {
      found.smaller = {value, edited(shifts, shifts[j], kNoNode)};
    }
    if (const double value = log_likelihood_of(base + std::log(best.first));
        value > found.swapped.log_likelihood) {
      found.swapped = {value, edited(shifts, shifts[j], best.second)};
    }
  }
  return found;
}

}  // namespace stemcrown::traits
