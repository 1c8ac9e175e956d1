// Soft bounds: MCMCtree's B, L and U.

#include <fmt/format.h>

#include <algorithm>

#include "densities/common.hpp"
#include "stemcrown/core/density.hpp"

namespace stemcrown::density {
namespace {

using namespace detail;

/// MCMCtree's users write a hard bound as a tail mass of 1e-300.
double harden(double mass) { return mass < 1e-14 ? 0 : mass; }

/// A power of x on (0, bound) that holds `mass` and rises or falls to `height`. With no mass,
/// the bound is hard.
class PowerTail {
 public:
  PowerTail(double bound, double mass, double height)
      : bound_(bound),
        mass_(mass),
        theta_(mass > 0 ? height * bound / mass : 1),
        log_height_(std::log(height)) {}

  double mass() const { return mass_; }
  double lower() const { return mass_ > 0 ? 0 : bound_; }
  double edge_power() const { return theta_ - 1; }

  /// For x under the bound.
  double log_pdf(double x) const {
    return x > lower() ? log_height_ + (theta_ - 1) * log_ratio(x, bound_, x - bound_) : -kInfinity;
  }
  double cdf(double x) const {
    return x > lower() ? mass_ * std::exp(theta_ * log_ratio(x, bound_, x - bound_)) : 0;
  }
  /// For p under the mass.
  double quantile(double p) const {
    return above_edge(bound_ * std::pow(p / mass_, 1 / theta_), 0);
  }
  std::vector<double> landmarks() const {
    return points_around(bound_, bound_ / theta_, {-40, -8, -3, 0}, lower());
  }

 private:
  double bound_, mass_, theta_, log_height_;
};

class SoftUniform : public Density {
 public:
  SoftUniform(double min, double max, double below, double above)
      : min_(min),
        max_(max),
        above_(above),
        height_((1 - below - above) / (max - min)),
        log_height_(std::log(height_)),
        decay_(above / height_),
        tail_(min, below, height_) {}

  double log_pdf(double x) const final {
    if (x < min_) return tail_.log_pdf(x);
    if (x <= max_) return log_height_;
    return above_ > 0 ? log_height_ - (x - max_) / decay_ : -kInfinity;
  }
  double cdf(double x) const final {
    if (x < min_) return tail_.cdf(x);
    if (x < max_) return std::min(tail_.mass() + height_ * (x - min_), 1.0);
    return above_ > 0 ? 1 - above_ * std::exp((max_ - x) / decay_) : 1;
  }
  double quantile(double p) const final {
    if (p < tail_.mass()) return tail_.quantile(p);
    if (1 - p < above_) return max_ + decay_ * std::log(above_ / (1 - p));
    return std::min(min_ + (p - tail_.mass()) / height_, max_);
  }
  double lower() const final { return tail_.lower(); }
  double upper() const final { return above_ > 0 ? kInfinity : max_; }
  double edge_power() const final { return tail_.edge_power(); }
  std::vector<double> landmarks() const final {
    std::vector<double> points = tail_.landmarks();
    for (const double step : {0, 3, 8, 40}) points.push_back(max_ + step * decay_);
    return sorted_inside(std::move(points), lower(), upper());
  }
  std::string describe() const override {
    return fmt::format("soft_uniform(min {}, max {}, below {}, above {})", min_, max_, tail_.mass(),
                       above_);
  }

 protected:
  double min_, max_, above_;

 private:
  double height_, log_height_;
  double decay_;  ///< The distance over which the upper tail falls by a factor of e.
  PowerTail tail_;
};

class SoftMax final : public SoftUniform {
 public:
  SoftMax(double max, double above) : SoftUniform(0, max, 0, above) {}

  std::string describe() const override {
    return fmt::format("soft_max(max {}, above {})", max_, above_);
  }
};

/// Above the bound, a Cauchy density. Its CDF is linear in the angle atan(z).
class SoftMin final : public Density {
 public:
  SoftMin(double min, double below, double p, double c)
      : min_(min),
        p_(p),
        c_(c),
        scale_(c * min),
        shift_(p / c),
        mass_per_radian_((1 - below) / (std::numbers::pi / 2 + std::atan(shift_))),
        log_peak_(std::log(mass_per_radian_ / scale_)),
        tail_(min, below, mass_per_radian_ / (scale_ * (1 + shift_ * shift_))) {}

  double log_pdf(double x) const override {
    return x < min_ ? tail_.log_pdf(x) : log_peak_ - log1p_square(standardise(x));
  }
  double cdf(double x) const override {
    if (x <= min_) return tail_.cdf(x);
    const double z = standardise(x);
    if (z > 1) return 1 - mass_per_radian_ * std::atan(1 / z);
    // atan(z) + atan(shift), without their cancellation near the bound.
    return tail_.mass() + mass_per_radian_ * std::atan2((x - min_) / scale_, 1 - z * shift_);
  }
  double quantile(double p) const override {
    if (p < tail_.mass()) return tail_.quantile(p);
    // By the law of sines, which is precise both near the bound and far above it.
    return min_ + scale_ * std::hypot(1.0, shift_) *
                      std::sin((p - tail_.mass()) / mass_per_radian_) /
                      std::sin((1 - p) / mass_per_radian_);
  }
  double lower() const override { return tail_.lower(); }
  double upper() const override { return kInfinity; }
  double edge_power() const override { return tail_.edge_power(); }
  std::vector<double> landmarks() const override {
    std::vector<double> points = points_around(min_ * (1 + p_), scale_, kNormalSteps, min_);
    for (const double x : tail_.landmarks()) points.push_back(x);
    return sorted_inside(std::move(points), lower(), upper());
  }
  std::string describe() const override {
    return fmt::format("soft_min(min {}, below {}, p {}, c {})", min_, tail_.mass(), p_, c_);
  }

 private:
  double standardise(double x) const { return (x - min_) / scale_ - shift_; }

  double min_, p_, c_, scale_;
  double shift_;  ///< From the bound to the peak, in units of the scale.
  double mass_per_radian_, log_peak_;
  PowerTail tail_;
};

}  // namespace

DensityPtr soft_uniform(double min, double max, double below, double above) {
  const Arguments check{"soft_uniform"};
  check.not_negative("min", min);
  check.interval(min, max);
  check.tail_mass("below", below);
  check.tail_mass("above", above);
  check.require(below + above < 1, "below + above", below + above, "under 1");
  return std::make_shared<SoftUniform>(min, max, min > 0 ? harden(below) : 0, harden(above));
}

DensityPtr soft_min(double min, double below, double p, double c) {
  const Arguments check{"soft_min"};
  check.positive("min", min);
  check.tail_mass("below", below);
  check.not_negative("p", p);
  check.positive("c", c);
  return std::make_shared<SoftMin>(min, harden(below), p, c);
}

DensityPtr soft_max(double max, double above) {
  const Arguments check{"soft_max"};
  check.positive("max", max);
  check.tail_mass("above", above);
  return std::make_shared<SoftMax>(max, harden(above));
}

}  // namespace stemcrown::density
