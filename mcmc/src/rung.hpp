#pragma once

#include <array>
#include <cmath>
#include <functional>
#include <vector>

#include "stemcrown/mcmc/settings.hpp"

namespace stemcrown {

/// What has been seen of U under the density base × exp(power × U).
struct Rung {
  /// One run of the sampler.
  struct Batch {
    int thinning;
    double round_work;
    std::vector<std::vector<double>> values;  ///< By chain.

    /// Of all chains.
    double rounds() const {
      return thinning * static_cast<double>(values.size() * values[0].size());
    }
  };

  double power;
  std::vector<Batch> batches{};

  double rounds() const;
  /// Each batch counts by its rounds.
  double mean(const std::function<double(double)>& of) const;
  /// The Monte Carlo variance of that mean.
  double variance_of_mean(const std::function<double(double)>& of) const;
  double sd() const;
  /// The least and the greatest value.
  std::array<double, 2> range() const;

  Json save() const;
  static Rung load(const Json& saved);
};

/// The ratio of the normalising constants of two rungs, by bridge sampling (Bennett 1976).
class Bridge {
 public:
  Bridge(const Rung& upper, const Rung& lower);

  /// Of the upper over the lower.
  double log_ratio() const { return log_ratio_; }
  /// From 0, if the two densities never meet, to 1 if they are the same.
  double overlap() const { return 2 * common_; }
  /// The error of log_ratio() is, to first order, that of the mean of one over the lower rung, less
  /// that of the mean of the other over the upper.
  double lower_influence(double u) const { return upper_share(u, log_ratio_) / common_; }
  double upper_influence(double u) const { return lower_share(u, log_ratio_) / common_; }

 private:
  // Each density's part of their sum, at a state.
  double upper_share(double u, double log_ratio) const {
    return 1 / (1 + std::exp(log_ratio - gap_ * u));
  }
  double lower_share(double u, double log_ratio) const {
    return 1 / (1 + std::exp(gap_ * u - log_ratio));
  }

  double gap_;
  double log_ratio_;
  double common_;
};

}  // namespace stemcrown
