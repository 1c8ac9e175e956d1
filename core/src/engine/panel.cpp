#include "stemcrown/core/engine/panel.hpp"

#include <boost/math/special_functions/legendre.hpp>
#include <cstring>
#include <numbers>

#include "stemcrown/core/numeric.hpp"

// Wider vectors where the processor has them. Without fused operations, no digit changes. The
// choice is made as the program loads, which is too early for the thread sanitizer.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define STEMCROWN_WIDE [[gnu::target_clones("avx2", "default")]]
#else
#define STEMCROWN_WIDE
#endif

namespace stemcrown::panel {
namespace {

using Matrix = std::array<Values, kPoints>;

// Column j of a matrix is its effect on the j-th Lagrange polynomial.
struct Rule {
  Values points, log_points, weights, start, end, inflow, last, second_last;
  Matrix to_series, running_integral, derivative, galerkin;
};

// Values in four vectors. Left to itself, the compiler takes such short loops apart.
struct Column {
  using Four [[gnu::vector_size(32)]] = double;
  Four parts[kPoints / 4];

  [[gnu::always_inline]] void load(const Values& values) {
#pragma GCC unroll 4
    for (int q = 0; q < kPoints / 4; ++q) std::memcpy(&parts[q], &values[4 * q], sizeof(Four));
  }
  [[gnu::always_inline]] void store(Values& values) const {
#pragma GCC unroll 4
    for (int q = 0; q < kPoints / 4; ++q) std::memcpy(&values[4 * q], &parts[q], sizeof(Four));
  }
  [[gnu::always_inline]] double at(int i) const { return parts[i / 4][i % 4]; }
  [[gnu::always_inline]] void add(const Column& other, double factor) {
#pragma GCC unroll 4
    for (int q = 0; q < kPoints / 4; ++q) parts[q] += other.parts[q] * factor;
  }
};

struct PreciseRule {
  std::array<long double, kPoints> x{}, w{};

  PreciseRule() {
    const auto zeros = boost::math::legendre_p_zeros<long double>(kPoints);
    for (int i = 0; i < kPoints; ++i) {
      const long double z = i < kPoints / 2 ? -zeros[kPoints / 2 - 1 - i] : zeros[i - kPoints / 2];
      const long double slope = boost::math::legendre_p_prime(kPoints, z);
      x[i] = (1 + z) / 2;
      w[i] = 1 / ((1 - z * z) * slope * slope);
    }
  }

  long double lagrange(int j, long double at, int without = -1) const {
    long double product = 1;
    for (int k = 0; k < kPoints; ++k) {
      if (k != j) product *= (k == without ? 1 : at - x[k]) / (x[j] - x[k]);
    }
    return product;
  }

  long double slope(int j, int i) const {
    if (i != j) return lagrange(j, x[i], i);
    long double sum = 0;
    for (int k = 0; k < kPoints; ++k) sum += k == j ? 0 : 1 / (x[j] - x[k]);
    return sum;
  }
};

Rule make_rule() {
  const PreciseRule exact;
  Rule rule{};
  for (int j = 0; j < kPoints; ++j) {
    rule.points[j] = static_cast<double>(exact.x[j]);
    rule.log_points[j] = static_cast<double>(std::log(exact.x[j]));
    rule.weights[j] = static_cast<double>(exact.w[j]);
    rule.start[j] = static_cast<double>(exact.lagrange(j, 0));
    rule.end[j] = static_cast<double>(exact.lagrange(j, 1));
    rule.inflow[j] = static_cast<double>(exact.lagrange(j, 0) / exact.w[j]);
    std::array<long double, kPoints> coefficients{};
    for (int q = 0; q < kPoints; ++q) {
      const long double angle = std::numbers::pi_v<long double> * (q + 0.5L) / kPoints;
      const long double z = std::cos(angle);
      const long double value = exact.lagrange(j, (1 + z) / 2) / kPoints;
      long double chebyshev = 1;
      long double previous = z;
      for (int i = 0; i < kPoints; ++i) {
        coefficients[i] += (i == 0 ? 1 : 2) * value * chebyshev;
        previous = std::exchange(chebyshev, 2 * z * chebyshev - previous);
      }
    }
    for (int i = 0; i < kPoints; ++i) {
      long double area = 0;
      for (int q = 0; q < kPoints; ++q) {
        area += exact.x[i] * exact.w[q] * exact.lagrange(j, exact.x[i] * exact.x[q]);
      }
      rule.to_series[j][i] = static_cast<double>(coefficients[i]);
      rule.running_integral[j][i] = static_cast<double>(area);
      rule.derivative[j][i] = static_cast<double>(exact.slope(j, i));
      rule.galerkin[j][i] = static_cast<double>(
          exact.slope(j, i) + exact.lagrange(i, 0) * exact.lagrange(j, 0) / exact.w[i]);
    }
    rule.last[j] = rule.to_series[j][kPoints - 1];
    rule.second_last[j] = rule.to_series[j][kPoints - 2];
  }
  return rule;
}

const Rule& rule() {
  static const Rule instance = make_rule();
  return instance;
}

// Both subtract a typical value first, so that a large constant adds no rounding noise.
[[gnu::always_inline]] inline Values apply_centred(const Matrix& matrix, const Values& values) {
  Column sum{};
  const double centre = values[kPoints / 2];
  for (int j = 0; j < kPoints; ++j) {
    Column column;
    column.load(matrix[j]);
    sum.add(column, values[j] - centre);
  }
  Values result;
  sum.store(result);
  return result;
}

double dot_centred(const Values& row, const Values& values) {
  std::array<double, 4> sums{};
  const double centre = values[kPoints / 2];
  for (int j = 0; j < kPoints; j += 4) {
    for (int i = 0; i < 4; ++i) sums[i] += row[j + i] * (values[j + i] - centre);
  }
  return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

}  // namespace

const Values& points() { return rule().points; }
const Values& log_points() { return rule().log_points; }
const Values& weights() { return rule().weights; }

double Series::at(double x) const {
  const double twice = 4 * x - 2;
  double next = 0;
  double after = 0;
  for (int k = kPoints - 1; k > 0; --k) {
    after = std::exchange(next, (coefficients[k] - after) + twice * next);
  }
  return coefficients[0] + (twice / 2 * next - after);
}

std::array<double, 2> Series::with_slope(double x) const {
  const double twice = 4 * x - 2;
  double next = 0;
  double after = 0;
  double slope_next = 0;
  double slope_after = 0;
  for (int k = kPoints - 1; k > 0; --k) {
    after = std::exchange(next, (coefficients[k] - after) + twice * next);
    slope_after =
        std::exchange(slope_next, (k * coefficients[k] - slope_after) + twice * slope_next);
  }
  return {coefficients[0] + (twice / 2 * next - after), 2 * slope_next};
}

double Series::integral_to(double x) const {
  const auto term = [&](int k) { return k < kPoints ? coefficients[k] * (k == 0 ? 2 : 1) : 0; };
  const double twice = 4 * x - 2;
  double next = 0;
  double after = 0;
  double at_zero = 0;
#pragma GCC unroll 16
  for (int k = kPoints; k > 0; --k) {
    const double coefficient = (term(k - 1) - term(k + 1)) * (0.25 / k);
    at_zero += k % 2 == 0 ? coefficient : -coefficient;
    after = std::exchange(next, (coefficient - after) + twice * next);
  }
  return twice / 2 * next - after - at_zero;
}

double Series::tail() const {
  return std::abs(coefficients[kPoints - 1]) + std::abs(coefficients[kPoints - 2]);
}

STEMCROWN_WIDE Series to_series(const Values& values) {
  Series series{apply_centred(rule().to_series, values)};
  series.coefficients[0] += values[kPoints / 2];
  return series;
}

STEMCROWN_WIDE void add_values(const Series& series, double start, double width, double factor,
                               Values& sum) {
  const Values& x = points();
  Values twice;
  Values odd{};
  Values even{};
  for (int i = 0; i < kPoints; ++i) twice[i] = 4 * (start + width * x[i]) - 2;
  odd.fill(series.coefficients[kPoints - 1]);
  for (int k = kPoints - 2; k > 0; k -= 2) {
#pragma GCC unroll 16
    for (int i = 0; i < kPoints; ++i) {
      even[i] = (series.coefficients[k] - even[i]) + twice[i] * odd[i];
      odd[i] = (series.coefficients[k - 1] - odd[i]) + twice[i] * even[i];
    }
  }
  for (int i = 0; i < kPoints; ++i) {
    sum[i] += factor * (series.coefficients[0] + (twice[i] / 2 * odd[i] - even[i]));
  }
}

double tail(const Values& values) {
  return std::abs(dot_centred(rule().last, values)) +
         std::abs(dot_centred(rule().second_last, values));
}

double at_start(const Values& values) {
  return values[kPoints / 2] + dot_centred(rule().start, values);
}

double at_end(const Values& values) {
  return values[kPoints / 2] + dot_centred(rule().end, values);
}

double integral(const Values& values) {
  return values[kPoints / 2] + dot_centred(rule().weights, values);
}

STEMCROWN_WIDE Values running_integral(const Values& values) {
  Values result = apply_centred(rule().running_integral, values);
  const Values& x = points();
  for (int i = 0; i < kPoints; ++i) result[i] += values[kPoints / 2] * x[i];
  return result;
}

STEMCROWN_WIDE Values derivative(const Values& values) {
  return apply_centred(rule().derivative, values);
}

STEMCROWN_WIDE Values solve_decay(const Values& decay, const Values& source, double start) {
  const Rule& fixed = rule();
  Column columns[kPoints + 1];  // The last is the right side.
  Values y;
  Values inverse;
#pragma GCC unroll 16
  for (int j = 0; j < kPoints; ++j) {
    columns[j].load(fixed.galerkin[j]);
    y[j] = source[j] + fixed.inflow[j] * start;
  }
  columns[kPoints].load(y);
  // Gauss-Jordan elimination, which works on whole columns. The decay joins each pivot as it is
  // reached. Scaled by the weights, the matrix has a positive symmetric part: no pivoting is
  // needed.
#pragma GCC unroll 16
  for (int k = 0; k < kPoints; ++k) {
    inverse[k] = 1 / (columns[k].at(k) + decay[k]);
    Column factors = columns[k];
    factors.parts[k / 4][k % 4] = 0;
#pragma GCC unroll 4
    for (Column::Four& part : factors.parts) part *= -inverse[k];
    for (int j = k + 1; j <= kPoints; ++j) columns[j].add(factors, columns[j].at(k));
  }
  columns[kPoints].store(y);
  for (int k = 0; k < kPoints; ++k) y[k] *= inverse[k];
  return y;
}

std::array<double, 2> edge_points(double low, double high) {
  const auto inset = [&](double end) {
    return std::clamp(4 * kEpsilon * std::abs(end) / (high - low), 1e-120, points()[0]);
  };
  return {inset(low), 1 - inset(high)};
}

double split_point(double low, double high) {
  const double half = (high - low) / 2;
  const double step = std::ldexp(1.0, std::ilogb(half));
  return std::round((low + half) / step) * step;
}

bool can_split(double low, double high) {
  return high - low > 4096 * kEpsilon * std::max(std::abs(low), std::abs(high)) &&
         high - low > 1e-100;
}

}  // namespace stemcrown::panel
