#include "comparing/importance.hpp"

#include <algorithm>
#include <numeric>

#include "stemcrown/core/numeric.hpp"

namespace stemcrown {
namespace {

// Zhang and Stephens (2009): the posterior mean over a grid of theta = -k / sigma, at each of which
// the best k is the mean of log(1 - theta x). The excesses are positive and increasing.
double pareto_shape(std::span<const double> excesses) {
  constexpr int kGrid = 40;
  const auto count = static_cast<double>(excesses.size());
  const auto shape_at = [&](double theta) {
    double sum = 0;
    for (const double excess : excesses) sum += std::log1p(-theta * excess);
    return sum / count;
  };
  double log_total = -kInfinity;
  double mean = 0;
  for (int j = 0; j < kGrid; ++j) {
    const double theta = 1 / excesses.back() +
                         (1 - std::sqrt(kGrid / (j + 0.5))) / (3 * excesses[excesses.size() / 4]);
    const double k = shape_at(theta);
    const double log_likelihood = count * (std::log(-theta / k) - k - 1);
    log_total = log_add(log_total, log_likelihood);
    mean = std::lerp(mean, theta, std::exp(log_likelihood - log_total));
  }
  return shape_at(mean);
}

}  // namespace

Importance::Importance(std::vector<double> log_weights) : weights_(std::move(log_weights)) {
  const double largest = std::ranges::max(weights_);
  for (double& weight : weights_) weight = std::exp(weight - largest);
  const double mean = std::accumulate(weights_.begin(), weights_.end(), 0.0) / std::ssize(weights_);
  for (double& weight : weights_) weight /= mean;
}

double Importance::efficiency() const {
  return std::ssize(weights_) /
         std::inner_product(weights_.begin(), weights_.end(), weights_.begin(), 0.0);
}

double Importance::pareto_k() const {
  constexpr double kLargeWeight = 3;
  constexpr std::size_t kLeastExcesses = 10;
  std::vector<double> sorted = weights_;
  std::ranges::sort(sorted);
  if (sorted.back() < kLargeWeight) return 0;
  const auto count = static_cast<double>(sorted.size());
  const auto tail = static_cast<std::size_t>(std::min(count / 5, 3 * std::sqrt(count)));
  const double threshold = sorted[sorted.size() - tail - 1];
  sorted.erase(sorted.begin(), std::ranges::upper_bound(sorted, threshold));
  if (sorted.size() < kLeastExcesses) return kInfinity;
  for (double& weight : sorted) weight -= threshold;
  return pareto_shape(sorted);
}

std::vector<double> Importance::resample(std::span<const double> values) const {
  std::vector<std::pair<double, double>> weighted(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) weighted[i] = {values[i], weights_[i]};
  std::ranges::sort(weighted);
  std::vector<double> even;
  double mass = 0;
  for (const auto& [value, weight] : weighted) {
    mass += weight;
    even.resize(std::llround(mass), value);
  }
  return even;
}

}  // namespace stemcrown
