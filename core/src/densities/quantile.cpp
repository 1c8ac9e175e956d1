#include <algorithm>
#include <boost/math/tools/toms748_solve.hpp>
#include <cstdint>

#include "densities/common.hpp"
#include "stemcrown/core/density.hpp"

namespace stemcrown {
namespace {

/// A point, and by how much the CDF there exceeds the probability that is sought.
struct CdfProbe {
  double x;
  double excess;
};

/// Holds the quantile: low.excess < 0 <= high.excess.
struct QuantileBracket {
  CdfProbe low;
  CdfProbe high;

  void narrow(const CdfProbe& probe) { (probe.excess < 0 ? low : high) = probe; }
};

QuantileBracket bracket_quantile(const Density& density, double p) {
  QuantileBracket bracket{{density.lower(), -p}, {density.upper(), 1 - p}};
  auto points = density::detail::sorted_inside(density.landmarks(), bracket.low.x, bracket.high.x);
  if (points.empty() && std::isinf(bracket.low.x) && std::isinf(bracket.high.x)) points = {0};
  for (auto first = points.begin(), last = points.end(); first != last;) {
    const auto middle = first + (last - first) / 2;
    const CdfProbe probe{*middle, density.cdf(*middle) - p};
    bracket.narrow(probe);
    if (probe.excess < 0) {
      first = middle + 1;
    } else {
      last = middle;
    }
  }

  constexpr double kFar = std::numeric_limits<double>::max() / 4;
  double step = points.size() > 1 ? points.back() - points.front() : 1;
  while ((std::isinf(bracket.low.x) || std::isinf(bracket.high.x)) && step < kFar) {
    const double x = std::isinf(bracket.low.x) ? bracket.high.x - step : bracket.low.x + step;
    bracket.narrow({x, density.cdf(x) - p});
    step *= 4;
  }
  return bracket;
}

}  // namespace

double Density::quantile(double p) const {
  const auto [low, high] = bracket_quantile(*this, p);
  // A tail may be so heavy that the quantile is beyond the range of a double.
  if (std::isinf(low.x)) return high.x;
  if (std::isinf(high.x)) return low.x;

  const auto close = [](double a, double b) {
    return b - a <= std::max(0x1p-50 * std::abs(a), std::numeric_limits<double>::min());
  };
  // Usually ten are needed. This many can bisect down to the smallest double.
  std::uintmax_t evaluations = 10'000;
  const auto [a, b] = boost::math::tools::toms748_solve([&](double x) { return cdf(x) - p; }, low.x,
                                                        high.x, low.excess, high.excess, close,
                                                        evaluations, density::detail::Policy());
  // Of two ends that are as good as equal, one may be on an edge or in a gap.
  if (std::isfinite(log_pdf(b))) return b;
  return a < b ? a : std::nextafter(b, low.x);
}

}  // namespace stemcrown
