#pragma once

// Shared by the built-in densities; not part of the public interface.

#include <boost/math/policies/policy.hpp>
#include <cmath>
#include <initializer_list>
#include <limits>
#include <numbers>
#include <string_view>
#include <vector>

#include "stemcrown/core/density.hpp"

namespace stemcrown::density::detail {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kLogSqrtTwoPi = 0.91893853320467274178;

namespace policies = boost::math::policies;

/// Arguments are checked once, by the factories, and long double would cost a factor of five.
using Policy = policies::policy<
    policies::promote_double<false>, policies::domain_error<policies::ignore_error>,
    policies::pole_error<policies::ignore_error>, policies::overflow_error<policies::ignore_error>,
    policies::evaluation_error<policies::ignore_error>>;

/// Checks the arguments of one type of density. Every check refuses NaN and the infinities.
struct Arguments {
  std::string_view type;

  void finite(std::string_view name, double value) const;
  void positive(std::string_view name, double value) const;
  void not_negative(std::string_view name, double value) const;
  void tail_mass(std::string_view name, double value) const;
  void interval(double min, double max) const;
  void require(bool holds, std::string_view name, double value, std::string_view range) const;
};

/// Distances from a peak or a cliff, in units of its width, at which to put landmarks.
inline constexpr std::initializer_list<double> kNormalSteps = {-8, -3, 0, 3, 8};
inline constexpr std::initializer_list<double> kExponentialSteps = {-40, -8, -3, 0, 3, 8, 40};

/// centre + step * width for each step, but none that crowds `lower` or `upper` or lies beyond:
/// a landmark next to an edge would leave the edge's singularity in the wrong interval.
std::vector<double> points_around(double centre, double width, std::initializer_list<double> steps,
                                  double lower = -kInfinity, double upper = kInfinity);

/// The points strictly between `lower` and `upper`, in order and without repeats.
std::vector<double> sorted_inside(std::vector<double> points, double lower, double upper);

/// An infinite spike at a bound other than 0 can hold much of the mass closer to it than any double
/// lies. This spreads the tip of each such spike over a sliver that integrals and chains can see.
DensityPtr blunted(DensityPtr sharp, bool spike_at_lower, bool spike_at_upper);

/// log(a / b) for positive a and b, even if the ratio underflows or overflows.
inline double log_ratio(double a, double b) {
  const double ratio = a / b;
  return std::isnormal(ratio) ? std::log(ratio) : std::log(a) - std::log(b);
}

/// log(a / b) with a small relative error near a = b, given `difference` = a - b. It can be
/// multiplied by a large power and stay smooth.
inline double log_ratio(double a, double b, double difference) {
  return std::abs(difference) < 0.25 * b ? std::log1p(difference / b) : log_ratio(a, b);
}

/// log(1 + z^2) without overflow.
inline double log1p_square(double z) {
  return std::abs(z) < 1e100 ? std::log1p(z * z) : 2 * std::log(std::abs(z));
}

inline double normal_cdf(double z) { return 0.5 * std::erfc(-z * (std::numbers::sqrt2 / 2)); }

/// A quantile that rounds to an open edge of the support would have zero density.
inline double above_edge(double x, double edge) {
  return x > edge ? x : std::nextafter(edge, kInfinity);
}

}  // namespace stemcrown::density::detail
