#include "diagnostics_ranks.hpp"

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cmath>
#include <numbers>

namespace stemcrown {

void sort_by_value(std::span<PlacedDraw> draws) {
  boost::sort::pdqsort_branchless(
      draws.begin(), draws.end(),
      [](const PlacedDraw& a, const PlacedDraw& b) { return a.value < b.value; });
}

std::vector<PlacedDraw> fold_sorted(std::span<const PlacedDraw> sorted, double centre) {
  // The farthest draw that is left is always at one end or the other.
  std::vector<PlacedDraw> folded(sorted.size());
  std::size_t low = 0;
  for (std::size_t left = sorted.size(); left-- > 0;) {
    const bool take_low = centre - sorted[low].value > sorted[low + left].value - centre;
    const PlacedDraw& draw = sorted[low + (take_low ? 0 : left)];
    folded[left] = {std::abs(draw.value - centre), draw.place};
    low += take_low ? 1 : 0;
  }
  return folded;
}

NormalScores::NormalScores(std::size_t count) : by_rank_(count) {
  // One exact quantile serves the ranks within 1/64 of its own, by a Taylor series good to 1e-11.
  const double spacing = std::sqrt(2 * std::numbers::pi) / (static_cast<double>(count) + 0.25);
  for (std::size_t first = 0; first < count / 2;) {
    const std::size_t radius = first / 64;
    const auto anchor = static_cast<double>(first + radius);
    const double z = exact(anchor);
    const double zz = z * z;
    const double slope = spacing * std::exp(zz / 2);
    const double c2 = z / 2;
    const double c3 = (1 + 2 * zz) / 6;
    const double c4 = z * (7 + 6 * zz) / 24;
    const double c5 = (7 + zz * (46 + 24 * zz)) / 120;
    for (const std::size_t end = std::min(first + 2 * radius + 1, count / 2); first < end;
         ++first) {
      const double e = slope * (static_cast<double>(first) - anchor);
      by_rank_[first] = z + e * (1 + e * (c2 + e * (c3 + e * (c4 + e * c5))));
      by_rank_[count - 1 - first] = -by_rank_[first];
    }
  }
}

double NormalScores::exact(double rank) const {
  namespace policies = boost::math::policies;
  const double p = (rank + 0.625) / (static_cast<double>(by_rank_.size()) + 0.25);
  return -std::numbers::sqrt2 *
         boost::math::erfc_inv(2 * p, policies::policy<policies::promote_double<false>>());
}

void NormalScores::assign(std::span<const PlacedDraw> sorted, double* scores) const {
  for (std::size_t first = 0; first < sorted.size();) {
    std::size_t last = first;
    while (last + 1 < sorted.size() && sorted[last + 1].value == sorted[first].value) ++last;
    const std::size_t twice_rank = first + last;
    const double score =
        twice_rank % 2 == 0 ? by_rank_[twice_rank / 2] : exact(static_cast<double>(twice_rank) / 2);
    for (; first <= last; ++first) scores[sorted[first].place] = score;
  }
}

}  // namespace stemcrown
