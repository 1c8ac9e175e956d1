// Azzalini's skew-normal and skew-t densities.

#include <fmt/format.h>

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/quadrature/exp_sinh.hpp>
#include <boost/math/special_functions/owens_t.hpp>

#include "densities/common.hpp"
#include "stemcrown/core/density.hpp"

namespace stemcrown::density {
namespace {

using namespace detail;

/// Below minus this, a normal or Student CDF may be about to underflow, and tail_series() has
/// reached machine precision.
constexpr double kFarTail = 35;

/// The series in CDF(-t) = pdf(t) (1 + t^2 / df) / t * series, for Student's density or, with
/// infinite df, the normal. It is 2F1(1/2, 1; df/2 + 1; -df / t^2), whose terms alternate.
double tail_series(double t, double df) {
  double term = 1;
  double sum = 1;
  for (int k = 1; k <= 8; ++k) {
    term *= (1 - 2 * k) / (t * t * (1 + 2 * k / df));
    sum += term;
  }
  return sum;
}

double log_normal_cdf(double z) {
  if (z > 9) return 0;
  if (z > -kFarTail) return std::log(normal_cdf(z));
  return -0.5 * z * z - kLogSqrtTwoPi + std::log(tail_series(z, kInfinity) / -z);
}

class Student {
 public:
  explicit Student(double df)
      : df_(df),
        root_df_(std::sqrt(df)),
        log_peak_(-std::log(boost::math::tgamma_delta_ratio(df / 2, 0.5, Policy()) *
                            std::sqrt(df * std::numbers::pi))) {}

  double df() const { return df_; }
  /// log(1 + t^2 / df)
  double log_kernel(double t) const { return log1p_square(t / root_df_); }
  double log_pdf(double t) const { return log_peak_ - 0.5 * (df_ + 1) * log_kernel(t); }
  double cdf(double t) const {
    if (t <= -kFarTail) return std::exp(log_far_cdf(t));
    return boost::math::cdf(boost::math::students_t_distribution<double, Policy>(df_), t);
  }
  double log_cdf(double t) const { return t > -kFarTail ? std::log(cdf(t)) : log_far_cdf(t); }

 private:
  double log_far_cdf(double t) const {
    return log_peak_ - 0.5 * (df_ - 1) * log_kernel(t) + std::log(tail_series(t, df_) / -t);
  }

  double df_, root_df_, log_peak_;
};

/// The law of U given V < shape * U, for a pair (U, V) with circular symmetry.
class SkewDensity : public Density {
 public:
  SkewDensity(double location, double scale, double shape)
      : location_(location), scale_(scale), shape_(shape), log_factor_(std::log(2 / scale)) {}

  double cdf(double x) const final {
    const double z = standardise(x);
    if (std::isinf(z)) return z > 0 ? 1 : 0;
    return z <= 0 ? mass_below(-z, shape_) : 1 - mass_below(z, -shape_);
  }
  double lower() const final { return -kInfinity; }
  double upper() const final { return kInfinity; }
  std::vector<double> landmarks() const final {
    std::vector<double> points = points_around(location_, scale_, kNormalSteps);
    if (std::abs(shape_) > 1) {
      for (const double z : kNormalSteps) points.push_back(location_ + z * scale_ / shape_);
    }
    return sorted_inside(std::move(points), lower(), upper());
  }

 protected:
  double standardise(double x) const { return (x - location_) / scale_; }

  /// The standardised CDF at -h <= 0.
  virtual double mass_below(double h, double shape) const = 0;

  /// mass_below() for shape >= 0, from the probability that (U, V) lies outside a circle. The
  /// integral is over directions, of slope sinh(u). Nothing cancels, however small the mass.
  template <typename Outside>
  double wedge_mass(double h, double shape, const Outside& outside) const {
    const double secant = std::hypot(1.0, shape);
    const auto integrand = [&](double u) {
      if (u > 100) return 0.0;
      const double growth = std::exp(u);
      const double cosh = 0.5 * ((secant + shape) * growth + 1 / ((secant + shape) * growth));
      return outside(h * cosh) / cosh;
    };
    return quadrature_.integrate(integrand, 1e-12) / std::numbers::pi;
  }

  double location_, scale_, shape_, log_factor_;

 private:
  /// Boost's integrate() is safe to share between threads, but is not marked const.
  mutable boost::math::quadrature::exp_sinh<double, Policy> quadrature_;
};

class SkewNormal final : public SkewDensity {
 public:
  using SkewDensity::SkewDensity;

  double log_pdf(double x) const override {
    const double z = standardise(x);
    if (std::isinf(z)) return -kInfinity;
    return log_factor_ - kLogSqrtTwoPi - 0.5 * z * z + log_normal_cdf(shape_ * z);
  }
  std::string describe() const override {
    return fmt::format("skew_normal(location {}, scale {}, shape {})", location_, scale_, shape_);
  }

 private:
  double mass_below(double h, double shape) const override {
    const double symmetric = normal_cdf(-h);
    if (symmetric == 0) return 0;
    const double mass = symmetric - 2 * boost::math::owens_t(h, shape, Policy());
    if (mass > 1e-3 * symmetric) return mass;  // Otherwise too many digits have cancelled.
    return wedge_mass(h, shape, [](double r) { return std::exp(-0.5 * r * r); });
  }
};

class SkewT final : public SkewDensity {
 public:
  SkewT(double location, double scale, double shape, double df)
      : SkewDensity(location, scale, shape),
        body_(df),
        skewing_(df + 1),
        root_df_(std::sqrt(df)),
        slope_(shape * std::sqrt(df + 1)) {}

  double log_pdf(double x) const override {
    const double z = standardise(x);
    if (std::isinf(z)) return -kInfinity;
    return log_factor_ + body_.log_pdf(z) +
           skewing_.log_cdf(slope_ * (z / std::hypot(root_df_, z)));
  }
  std::string describe() const override {
    return fmt::format("skew_t(location {}, scale {}, shape {}, df {})", location_, scale_, shape_,
                       body_.df());
  }

 private:
  double mass_below(double h, double shape) const override {
    const double wedge = wedge_mass(h, std::abs(shape), [&](double r) {
      return std::exp(-0.5 * body_.df() * body_.log_kernel(r));
    });
    return shape >= 0 ? wedge : 2 * body_.cdf(-h) - wedge;
  }

  Student body_, skewing_;
  double root_df_, slope_;
};

void check_skew(const Arguments& check, double location, double scale, double shape) {
  check.finite("location", location);
  check.positive("scale", scale);
  check.finite("shape", shape);
}

}  // namespace

DensityPtr skew_normal(double location, double scale, double shape) {
  check_skew({"skew_normal"}, location, scale, shape);
  return std::make_shared<SkewNormal>(location, scale, shape);
}

DensityPtr skew_t(double location, double scale, double shape, double df) {
  const Arguments check{"skew_t"};
  check_skew(check, location, scale, shape);
  check.positive("df", df);
  return std::make_shared<SkewT>(location, scale, shape, df);
}

}  // namespace stemcrown::density
