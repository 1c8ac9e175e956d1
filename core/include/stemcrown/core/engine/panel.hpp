#pragma once

#include <array>

/// Polynomials of degree 15 on the unit interval, held either as values at its Gauss points or
/// as Chebyshev coefficients. The engine describes every function of age by such panels.
namespace stemcrown::panel {

inline constexpr int kPoints = 16;

using Values = std::array<double, kPoints>;

struct Series {
  Values coefficients{};

  double at(double x) const;
  /// The value and the derivative.
  std::array<double, 2> with_slope(double x) const;
  /// The integral from 0 to x.
  double integral_to(double x) const;
  /// The size of the last two terms: a cautious estimate of the error of the approximation.
  double tail() const;
};

/// The Gauss points in increasing order, their logs, and their weights, which sum to 1.
const Values& points();
const Values& log_points();
const Values& weights();

Series to_series(const Values& values);
/// Adds `factor` times the series, taken at the Gauss points of [start, start + width].
void add_values(const Series& series, double start, double width, double factor, Values& sum);

double tail(const Values& values);
double at_start(const Values& values);
double at_end(const Values& values);
double integral(const Values& values);
/// The integral from 0 to each point.
Values running_integral(const Values& values);
Values derivative(const Values& values);

/// Solves y' = source - decay * y from y(0) = start. The method (upwind Galerkin) is stable for
/// any decay, and exact in the balance y(1) - y(0) = integral(source - decay * y).
Values solve_decay(const Values& decay, const Values& source, double start);

/// A point just inside each end of (low, high), as a share of its width. The Gauss points see
/// nothing of the outer 0.5% of a wide panel, where a whole transient can lie.
std::array<double, 2> edge_points(double low, double high);
/// How many times its tolerance a polynomial may be off at those points.
inline constexpr double kEdgeAllowance = 8;

/// A point in the middle half of (low, high). It is a round binary number, so that curves that
/// are refined separately still share their cuts.
double split_point(double low, double high);
/// Whether (low, high) is wide enough to hold distinct Gauss points in each half.
bool can_split(double low, double high);

}  // namespace stemcrown::panel
