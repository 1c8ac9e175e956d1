#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "stemcrown/core/marginals.hpp"
#include "stemcrown/priors/rate_quadrature.hpp"
#include "stemcrown/priors/tree_prior.hpp"

namespace stemcrown {

/// The prior of the ages with any estimated rates integrated out, by a weighted sum of exact
/// priors. With fixed rates there is one, and nothing is approximate.
class AveragedPrior {
 public:
  /// Enough for the two figures that a report shows.
  static constexpr int kFewPoints = 32;

  /// `spec` must outlive this object. With `points` 0, the size of the problem decides.
  AveragedPrior(const TreePriorSpec& spec, int points, int threads);

  /// Replaces the points of a prior that has estimated rates.
  void set_points(int points, int threads);

  const CalibratedTree& calibrated() const { return *spec_.calibrated; }
  int point_count() const { return static_cast<int>(priors_.size()); }
  const ExactPrior& point(int index) const { return *priors_[index]; }
  /// The model at typical rates.
  std::shared_ptr<const Diversification> central_model() const;

  /// How much the result moves when half the points are dropped: a cautious estimate.
  struct Error {
    double mean = 0;  ///< Relative.
    double cdf = 0;
  };

  /// One node's distribution at each point.
  struct Marginal {
    std::span<const AgeDistribution> parts;
    std::span<const double> weights;

    AgeDistribution mixed() const { return AgeDistribution::mix(parts, weights); }
    Error error(const AgeDistribution& mixed) const;
  };

  /// Calls `visit` once for each internal node, from any thread.
  void for_each_marginal(Nodes nodes, int threads,
                         const std::function<void(int, const Marginal&)>& visit) const;

  /// An independent draw of the ages, at rates drawn anew and not from the points.
  std::vector<double> draw(Rng& rng) const;

 private:
  ExactPrior at(std::span<const double> rates) const;
  double log_tilt(const ExactPrior& prior) const;
  int default_points() const;

  const TreePriorSpec& spec_;
  RateQuadrature quadrature_;
  std::vector<std::unique_ptr<const ExactPrior>> priors_;
  std::vector<double> weights_;
  double log_envelope_ = 0;  // Above every log weight, for rejection sampling.
};

}  // namespace stemcrown
