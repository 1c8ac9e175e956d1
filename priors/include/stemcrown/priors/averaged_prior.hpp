#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "stemcrown/core/pulse.hpp"
#include "stemcrown/priors/rate_quadrature.hpp"
#include "stemcrown/priors/tree_prior.hpp"

namespace stemcrown {

/// The prior of the ages with any estimated rates integrated out, by a weighted sum of exact
/// priors. With fixed rates there is one, and nothing is approximate.
class AveragedPrior {
 public:
  /// The error that an average must not exceed, of either kind.
  static constexpr double kMostError = 0.01;

  struct Options {
    int threads = 1;
    /// Rounded up to a power of two. With 0, the points are doubled until the error is small.
    int points = 0;
    /// Work to spend on further figures, in pieces of curves: some 500,000 take a second.
    double spare_work = 1e4;
    /// Ends the work early, if every node then has a rough average.
    std::function<bool()> cancelled = [] { return false; };
    /// Hears how far it is, and may throw. `cancelled` is asked first.
    Pulse pulse{};
  };

  /// Of the node where each is the greatest. The errors are cautious estimates.
  struct Accuracy {
    int points = 1;
    double mean_error = 0;  ///< Relative.
    double cdf_error = 0;

    double error() const { return std::max(mean_error, cdf_error); }
    void include(const Accuracy& other);
  };

  using Visitor = std::function<void(int, const AgeDistribution&)>;

  /// `spec` must outlive this object.
  AveragedPrior(const TreePriorSpec& spec, Options options);

  const CalibratedTree& calibrated() const { return *spec_.calibrated; }
  /// Null if any rate is estimated.
  const ExactPrior* exact() const { return exact_ ? &*exact_ : nullptr; }
  /// The model at typical rates.
  std::shared_ptr<const Diversification> central_model() const;
  /// Some models from across the likely rates; none if the rates are fixed. Like draw(), it comes
  /// after for_each_marginal().
  std::vector<std::shared_ptr<const Diversification>> varied_models() const;

  /// Calls `visit` once for each of the `nodes`, which are internal or fossils and in increasing
  /// order, from any thread.
  Accuracy for_each_marginal(std::span<const int> nodes, const Visitor& visit);

  /// An independent draw of the ages, at rates drawn anew and not from the points. It comes after
  /// for_each_marginal(), which finds how heavy a point can be.
  std::vector<double> draw(Rng& rng) const;

 private:
  class Sums;

  ExactPrior at(std::span<const double> rates) const;
  double log_tilt(const ExactPrior& prior) const;
  void add_points(int first, int count, Sums& sums);
  struct Schedule;
  bool complete_rule(int points, Sums& sums, Schedule& schedule);
  Accuracy average(std::span<const int> nodes, const Visitor& visit, Schedule& schedule);

  const TreePriorSpec& spec_;
  Options options_;
  RateQuadrature quadrature_;
  std::optional<ExactPrior> exact_;
  double pieces_ = 0;  // Of one exact prior: a measure of its time and memory.
  double largest_log_weight_ = -kInfinity;
};

}  // namespace stemcrown
