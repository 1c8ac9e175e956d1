#include "rate_proposal.hpp"

#include <Eigen/Cholesky>

#include <numeric>

#include "stemcrown/core/numeric.hpp"

namespace stemcrown {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// Of the logistic variables, per standard deviation. Near this the weights of a normal target are
// level over most of its mass, so that no point is wasted.
constexpr double kLogisticScale = 0.7;

// Cuts the sample into slices of equal weight across its longest axis: one column of 0 and 1 each.
MatrixXd slice_sample(const MatrixXd& sample, const VectorXd& weights, const MatrixXd& covariance,
                      Index slices) {
  VectorXd axis = VectorXd::LinSpaced(sample.rows(), 1, 2);
  for (int step = 0; step < 20; ++step) axis = (covariance * axis).normalized();
  const VectorXd along = sample.transpose() * axis;
  std::vector<Index> order(sample.cols());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index k) { return along[k]; });
  MatrixXd shares = MatrixXd::Zero(sample.cols(), slices);
  double before = 0;
  for (const Index k : order) {
    shares(k, std::min(slices - 1, static_cast<Index>(before * static_cast<double>(slices)))) = 1;
    before += weights[k];
  }
  return shares;
}

}  // namespace

RateProposal::RateProposal(std::span<const double> spreads)
    : bells_{{VectorXd::Zero(std::ssize(spreads)),
              VectorXd::Map(spreads.data(), std::ssize(spreads)).asDiagonal()}} {}

MatrixXd RateProposal::Bell::standardise(const MatrixXd& points) const {
  return factor.triangularView<Eigen::Lower>().solve(points.colwise() - mean);
}

// The guess at the covariance counts as a part of the sample, so a few points give no flat bell.
RateProposal::Bell RateProposal::fit_bell(const MatrixXd& sample, const VectorXd& weights,
                                          const MatrixXd& guess, double guess_weight) {
  const VectorXd mean = sample * weights / weights.sum();
  const MatrixXd offsets = sample.colwise() - mean;
  const MatrixXd weighted = offsets * weights.asDiagonal();
  const MatrixXd scatter = weighted * offsets.transpose();
  const MatrixXd covariance = (scatter + guess_weight * guess) / (weights.sum() + guess_weight);
  return {mean, covariance.llt().matrixL()};
}

RateProposal RateProposal::one_bell(const MatrixXd& sample, const VectorXd& weights) {
  return RateProposal(std::vector{
      fit_bell(sample, weights, MatrixXd::Identity(sample.rows(), sample.rows()), 1e-12)});
}

// Expectation-maximisation for normal distributions of equal weight.
RateProposal RateProposal::mixture(const MatrixXd& sample, const VectorXd& weights) {
  constexpr int kSteps = 12;
  constexpr Index kFitted = kBells - 1;
  const auto dimensions = static_cast<double>(sample.rows());
  Bell whole = one_bell(sample, weights).bells_[0];
  const MatrixXd covariance = whole.factor * whole.factor.transpose();
  const MatrixXd guess = covariance * std::pow(kFitted, -2 / dimensions);
  // The guess must not blunt a thin ridge, but in many dimensions a bell has too few points.
  const double guess_weight =
      square(dimensions) / 2 * std::min(1.0, square(dimensions / 10)) * weights.squaredNorm();
  MatrixXd shares = slice_sample(sample, weights, covariance, kFitted);
  std::vector<Bell> bells(kFitted);
  for (int step = 0; step < kSteps; ++step) {
    for (Index b = 0; b < kFitted; ++b) {
      // A bell that is left with no points starts again from them all.
      const VectorXd held = (shares.col(b).array() + 1e-12) * weights.array();
      bells[b] = fit_bell(sample, held, guess, guess_weight);
      shares.col(b) =
          -bells[b].standardise(sample).colwise().squaredNorm().array() / 2 - bells[b].log_volume();
    }
    for (Index k = 0; k < shares.rows(); ++k) {
      shares.row(k) = (shares.row(k).array() - shares.row(k).maxCoeff()).exp();
      shares.row(k) /= shares.row(k).sum();
    }
  }
  whole.factor *= 1 + 2 / dimensions;
  bells.push_back(std::move(whole));
  return RateProposal(std::move(bells));
}

VectorXd RateProposal::place(int bell, std::span<const double> uniform) const {
  const auto u = Eigen::ArrayXd::Map(uniform.data(), std::ssize(uniform));
  const VectorXd logistic = kLogisticScale * (u / (1 - u)).log();
  return bells_[bell].mean + bells_[bell].factor * logistic;
}

VectorXd RateProposal::log_density(const MatrixXd& points) const {
  VectorXd sum = VectorXd::Constant(points.cols(), -kInfinity);
  for (const Bell& bell : bells_) {
    const Eigen::ArrayXXd distance = bell.standardise(points).array().abs() / kLogisticScale;
    const VectorXd logs = -(distance + 2 * (1 + (-distance).exp()).log()).colwise().sum();
    const double log_volume = bell.log_volume();
    for (Index k = 0; k < sum.size(); ++k) sum[k] = log_add(sum[k], logs[k] - log_volume);
  }
  return sum.array() - std::log(bell_count()) -
         static_cast<double>(points.rows()) * std::log(kLogisticScale);
}

}  // namespace stemcrown
