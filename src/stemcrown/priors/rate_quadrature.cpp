#include "stemcrown/priors/rate_quadrature.hpp"

#include <Eigen/Cholesky>
#include <boost/math/distributions/normal.hpp>
#include <numeric>

#include "stemcrown/core/parallel.hpp"

namespace stemcrown {
namespace {

// The generator of a good lattice, chosen component by component for the least error on smooth
// periodic functions.
std::vector<std::int64_t> lattice_generator(int count, std::size_t dimensions) {
  constexpr std::int64_t kMostCandidates = 512;
  const auto kernel = [count](std::int64_t k) {
    const double x = static_cast<double>(k % count) / count;
    return 1 + 4 * (x * x - x + 1.0 / 6);
  };
  std::vector<std::int64_t> generator;
  std::vector<double> products(count, 1);
  while (generator.size() < dimensions) {
    std::int64_t best = 1;
    double least = kInfinity;
    const std::int64_t stride = 2 * (1 + count / (4 * kMostCandidates));
    for (std::int64_t z = 1; z <= count / 2 && !generator.empty(); z += stride) {
      if (std::gcd<std::int64_t>(z, count) != 1) continue;
      double error = 0;
      for (int k = 0; k < count; ++k) error += products[k] * kernel(k * z);
      if (error < least * (1 - 1e-12)) {
        least = error;
        best = z;
      }
    }
    generator.push_back(best);
    for (int k = 0; k < count; ++k) products[k] *= kernel(k * best);
  }
  return generator;
}

}  // namespace

RateQuadrature::RateQuadrature(const RateModel& model)
    : model_(model),
      free_(model.free_entries()),
      fixed_(model.medians()),
      // In many dimensions a wide proposal would leave few points with any weight.
      widening_(1 + 1.2 / std::max<double>(2, static_cast<double>(free_.size()))),
      mean_(free_.size()),
      factor_(free_.size() * free_.size()) {
  for (std::size_t i = 0; i < free_.size(); ++i) factor_[i * (free_.size() + 1)] = 1;
}

std::vector<std::vector<double>> RateQuadrature::standard_points(int count) const {
  const std::vector<std::int64_t> generator = lattice_generator(count, free_.size());
  std::vector<std::vector<double>> result(count);
  for (int k = 0; k < count; ++k) {
    for (const std::int64_t z : generator) {
      // Not a shift of a half: the two half rules would mirror each other and hide their error.
      const double u = (static_cast<double>(k * z % count) + 0.25) / count;
      result[k].push_back(boost::math::quantile(boost::math::normal(), u));
    }
  }
  return result;
}

std::vector<double> RateQuadrature::scores_at(std::span<const double> standard) const {
  std::vector<double> scores = mean_;
  for (std::size_t j = 0; j < scores.size(); ++j) {
    for (std::size_t i = j; i < scores.size(); ++i) {
      scores[i] += factor_[j * scores.size() + i] * widening_ * standard[j];
    }
  }
  return scores;
}

RateQuadrature::Point RateQuadrature::point_at(std::span<const double> standard) const {
  const std::vector<double> scores = scores_at(standard);
  Point point{fixed_, 0};
  for (std::size_t i = 0; i < free_.size(); ++i) {
    const double p = boost::math::cdf(boost::math::normal(), scores[i]);
    point.rates[free_[i]] = model_.entries[free_[i]].spec.quantile(std::max(p, 1e-300));
    point.log_weight += (square(standard[i]) - square(scores[i])) / 2;
  }
  return point;
}

std::vector<RateQuadrature::Point> RateQuadrature::points(int count) const {
  std::vector<Point> result;
  for (const auto& standard : standard_points(count)) result.push_back(point_at(standard));
  return result;
}

RateQuadrature::Point RateQuadrature::draw(Rng& rng) const {
  std::vector<double> standard(free_.size());
  for (double& value : standard) value = draw_normal(rng);
  return point_at(standard);
}

std::vector<double> RateQuadrature::centre() const {
  return point_at(std::vector<double>(free_.size())).rates;
}

void RateQuadrature::adapt(const LogTilt& tilt, int threads) {
  constexpr int kMostRounds = 60;
  const auto size = static_cast<Eigen::Index>(free_.size());
  const int count = (size > 2 ? 128 : 32) * static_cast<int>(size);
  const auto standard = standard_points(count);
  Eigen::Map<Eigen::VectorXd> mean(mean_.data(), size);
  Eigen::Map<Eigen::MatrixXd> factor(factor_.data(), size, size);
  for (int round = 0; round < kMostRounds; ++round) {
    Eigen::MatrixXd scores(size, count);
    Eigen::VectorXd logs(count);
    parallel_for(count, threads, [&](int k) {
      const Point point = point_at(standard[k]);
      scores.col(k) = Eigen::VectorXd::Map(scores_at(standard[k]).data(), size);
      logs[k] = point.log_weight + tilt(point.rates);
    });
    // A few heavy points would give a spread that is too small and never recovers. So a round
    // goes only as far towards the target as leaves a quarter of the points with weight.
    const auto weights_at = [&](double power) {
      const Eigen::VectorXd own = (power * (logs.array() - logs.maxCoeff())).exp();
      return Eigen::VectorXd(own / own.sum());
    };
    double power = 1;
    while (weights_at(power).squaredNorm() * count > 4 && power > 1e-9) power *= 0.8;
    const Eigen::VectorXd weights = weights_at(power);
    const Eigen::VectorXd new_mean = scores * weights;
    const double travel = factor.triangularView<Eigen::Lower>().solve(new_mean - mean).norm();
    scores.colwise() -= new_mean;
    const Eigen::MatrixXd covariance = scores * weights.asDiagonal() * scores.transpose();
    const double old_volume = factor.diagonal().prod();
    mean = new_mean;
    // A partial step must not narrow the proposal by much while the target is still far away.
    const double kept = power < 1 && travel > 1 ? 0.5 : 0;
    factor = ((1 - kept) * covariance + kept * factor * factor.transpose()).eval().llt().matrixL();
    const double scale = std::sqrt(static_cast<double>(size));
    if (travel < 0.15 * scale &&
        std::abs(std::log(factor.diagonal().prod() / old_volume)) < 0.1 * size)
      break;
  }
}

}  // namespace stemcrown
