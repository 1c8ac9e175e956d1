#pragma once

#include <nlohmann/json.hpp>

#include "stemcrown/core/numeric.hpp"
#include "stemcrown/mcmc/peak_crossing.hpp"

namespace stemcrown {

/// Of a landmark in a peak, so that one which stands still can be divided by.
inline constexpr double kLeastSpread = 1e-12;

/// Sums about the first point, so that nothing cancels.
struct Moments {
  std::vector<double> origin, sum, squares;
  double count = 0;

  explicit Moments(std::vector<double> first = {})
      : origin(std::move(first)), sum(origin.size()), squares(origin.size()) {}
  void add(std::span<const double> point) {
    for (std::size_t i = 0; i < origin.size(); ++i) {
      sum[i] += point[i] - origin[i];
      squares[i] += square(point[i] - origin[i]);
    }
    ++count;
  }
  // The other has the same origin.
  void add(const Moments& other) {
    std::ranges::transform(sum, other.sum, sum.begin(), std::plus());
    std::ranges::transform(squares, other.squares, squares.begin(), std::plus());
    count += other.count;
  }
  PeakShape shape() const {
    PeakShape shape;
    for (std::size_t i = 0; i < origin.size(); ++i) {
      shape.mean.push_back(origin[i] + sum[i] / count);
      shape.sd.push_back(std::sqrt(std::max(0.0, squares[i] / count - square(sum[i] / count))));
    }
    return shape;
  }
  Peak peak() const {
    auto [centre, spread] = shape();
    for (double& sd : spread) sd = std::max(sd, kLeastSpread);
    return {std::move(centre), std::move(spread)};
  }
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Moments, origin, sum, squares, count)

}  // namespace stemcrown
