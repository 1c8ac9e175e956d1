#pragma once

// Samples of one distribution that stand for another by their weights.

#include <span>
#include <vector>

namespace stemcrown {

class Importance {
 public:
  /// The logs are finite, and known up to a constant.
  explicit Importance(std::vector<double> log_weights);

  /// The share of the samples that the weights leave effective (Kish).
  double efficiency() const;
  /// The shape of a generalised Pareto law fitted to the largest weights (Vehtari et al. 2024,
  /// JMLR 25:72). Above 0.5 their variance is infinite. It is 0 if none is large.
  double pareto_k() const;
  /// As many values with equal weights, at evenly spaced quantiles, in increasing order.
  std::vector<double> resample(std::span<const double> values) const;

 private:
  std::vector<double> weights_;  // Their mean is 1.
};

}  // namespace stemcrown
