#include "comparing/smooth_fit.hpp"

#include <Eigen/LU>

#include "stemcrown/core/numeric.hpp"

namespace stemcrown {
namespace {

constexpr int kKnots = 80;
constexpr int kChecks = 16;

}  // namespace

SmoothFit::SmoothFit(const std::vector<std::vector<double>>& coordinates)
    : points_(coordinates.size(), coordinates[0].size()) {
  for (Eigen::Index d = 0; d < points_.rows(); ++d) {
    auto values = points_.row(d);
    values = Eigen::Map<const Eigen::RowVectorXd>(coordinates[d].data(), points_.cols());
    values.array() -= values.mean();
    values /= values.norm() / std::sqrt(points_.cols());
  }
  // Each is the point farthest from all before it, so the checks are where the fit is least sure.
  std::vector<double> nearest(points_.cols(), kInfinity);
  while (probes_.size() < kKnots + kChecks) {
    probes_.push_back(std::ranges::max_element(nearest) - nearest.begin());
    for (Eigen::Index i = 0; i < points_.cols(); ++i)
      nearest[i] = std::min(nearest[i], (points_.col(i) - points_.col(probes_.back())).norm());
  }
}

// The cube of its distance from each knot, its coordinates, and 1.
Eigen::VectorXd SmoothFit::terms_at(Eigen::Index point) const {
  Eigen::VectorXd terms = Eigen::VectorXd::Ones(kKnots + points_.rows() + 1);
  for (int k = 0; k < kKnots; ++k) {
    const double distance = (points_.col(point) - points_.col(probes_[k])).norm();
    terms[k] = distance * distance * distance;
  }
  terms.segment(kKnots, points_.rows()) = points_.col(point);
  return terms;
}

std::vector<double> SmoothFit::extend(std::span<const double> values, double tolerance) const {
  const Eigen::Index size = kKnots + points_.rows() + 1;
  Eigen::MatrixXd system = Eigen::MatrixXd::Zero(size, size);
  Eigen::VectorXd given = Eigen::VectorXd::Zero(size);
  for (int k = 0; k < kKnots; ++k) {
    const Eigen::VectorXd terms = terms_at(probes_[k]);
    system.row(k) = terms;
    system.col(k) = terms;
    given[k] = values[k];
  }
  const Eigen::VectorXd weights = system.partialPivLu().solve(given);
  double squares = 0;
  for (int k = kKnots; k < kKnots + kChecks; ++k)
    squares += std::pow(terms_at(probes_[k]).dot(weights) - values[k], 2);
  // A singular system gives NaN.
  if (!(squares <= kChecks * tolerance * tolerance)) return {};
  std::vector<double> fitted(points_.cols());
  for (Eigen::Index i = 0; i < points_.cols(); ++i) fitted[i] = terms_at(i).dot(weights);
  return fitted;
}

}  // namespace stemcrown
