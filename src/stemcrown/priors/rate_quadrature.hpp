#pragma once

#include <functional>
#include <span>
#include <vector>

#include "stemcrown/core/random.hpp"
#include "stemcrown/priors/rate_model.hpp"

namespace stemcrown {

/// Integrates over the estimated entries of a rate model.
///
/// Each entry is written as the normal score of its prior. The points are a rank-1 lattice, mapped
/// to a normal distribution somewhat wider than the target: the weights then vanish at the edges
/// of the lattice, which makes the integrand periodic and the rule converge quickly.
class RateQuadrature {
 public:
  /// The log of a factor on the prior, from one value per entry.
  using LogTilt = std::function<double(std::span<const double>)>;

  struct Point {
    std::vector<double> rates;
    double log_weight;  ///< Of the prior over the proposal, up to a constant.
  };

  explicit RateQuadrature(const RateModel& model);

  /// Moves the proposal onto the prior times the tilt.
  void adapt(const LogTilt& tilt, int threads);
  /// `count` is even. The even points and the odd ones are each a rule of half the size.
  std::vector<Point> points(int count) const;
  /// A random point of the proposal.
  Point draw(Rng& rng) const;
  /// The rates at the centre of the proposal.
  std::vector<double> centre() const;

 private:
  std::vector<std::vector<double>> standard_points(int count) const;
  std::vector<double> scores_at(std::span<const double> standard) const;
  Point point_at(std::span<const double> standard) const;

  const RateModel& model_;
  std::vector<int> free_;
  std::vector<double> fixed_;
  double widening_;
  std::vector<double> mean_;
  std::vector<double> factor_;  // The Cholesky factor of the target's covariance, by columns.
};

}  // namespace stemcrown
