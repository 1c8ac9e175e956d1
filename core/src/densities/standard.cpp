// The normal, lognormal, gamma and exponential densities.

#include <fmt/format.h>

#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>

#include "densities/common.hpp"
#include "stemcrown/core/density.hpp"

namespace stemcrown::density {
namespace {

using namespace detail;

double normal_quantile(double p) {
  return -std::numbers::sqrt2 * boost::math::erfc_inv(2 * p, Policy());
}

class Normal final : public Density {
 public:
  Normal(double mean, double sd) : mean_(mean), sd_(sd), log_peak_(-std::log(sd) - kLogSqrtTwoPi) {}

  double log_pdf(double x) const override {
    const double z = (x - mean_) / sd_;
    return log_peak_ - 0.5 * z * z;
  }
  double cdf(double x) const override { return normal_cdf((x - mean_) / sd_); }
  double quantile(double p) const override { return mean_ + sd_ * normal_quantile(p); }
  double lower() const override { return -kInfinity; }
  double upper() const override { return kInfinity; }
  std::vector<double> landmarks() const override { return points_around(mean_, sd_, kNormalSteps); }
  std::string describe() const override {
    return fmt::format("normal(mean {}, sd {})", mean_, sd_);
  }

 private:
  double mean_, sd_, log_peak_;
};

/// A density on the numbers above an offset.
class OffsetDensity : public Density {
 public:
  explicit OffsetDensity(double offset) : offset_(offset) {}

  double lower() const final { return offset_; }
  double upper() const final { return kInfinity; }

 protected:
  std::string describe_offset() const {
    return offset_ == 0 ? "" : fmt::format(", offset {}", offset_);
  }

 private:
  double offset_;
};

class Lognormal final : public OffsetDensity {
 public:
  Lognormal(double meanlog, double sdlog, double offset)
      : OffsetDensity(offset),
        meanlog_(meanlog),
        sdlog_(sdlog),
        median_(std::exp(meanlog)),
        log_at_median_(-meanlog - std::log(sdlog) - kLogSqrtTwoPi) {}

  double log_pdf(double x) const override { return log_pdf_above_lower(x - lower()); }
  double log_pdf_above_lower(double excess) const override {
    if (excess <= 0) return -kInfinity;
    const double y = log_ratio(excess, median_);
    const double z = y / sdlog_;
    return log_at_median_ - y - 0.5 * z * z;
  }
  double cdf(double x) const override {
    return x > lower() ? normal_cdf(log_ratio(x - lower(), median_) / sdlog_) : 0;
  }
  double quantile(double p) const override { return above_edge(at(normal_quantile(p)), lower()); }
  double edge_power() const override { return kInfinity; }
  std::vector<double> landmarks() const override {
    std::vector<double> points;
    for (const double z : kNormalSteps) points.push_back(at(z));
    return sorted_inside(std::move(points), lower(), upper());
  }
  std::string describe() const override {
    return fmt::format("lognormal(meanlog {}, sdlog {}{})", meanlog_, sdlog_, describe_offset());
  }

 private:
  double at(double z) const { return lower() + median_ * std::exp(sdlog_ * z); }

  double meanlog_, sdlog_, median_, log_at_median_;
};

/// The log density is taken relative to its value at the mean, so a large shape does not cancel.
class Gamma final : public OffsetDensity {
 public:
  Gamma(double shape, double rate, double offset)
      : OffsetDensity(offset),
        shape_(shape),
        rate_(rate),
        mean_(shape / rate),
        log_at_mean_(std::log(rate * boost::math::gamma_p_derivative(shape, shape, Policy()))) {}

  double log_pdf(double x) const override { return log_pdf_above_lower(x - lower()); }
  double log_pdf_above_lower(double excess) const override {
    if (excess <= 0) return excess == 0 && shape_ == 1 ? std::log(rate_) : -kInfinity;
    if (excess == kInfinity) return -kInfinity;
    const double from_mean = excess - mean_;
    return log_at_mean_ + (shape_ - 1) * log_ratio(excess, mean_, from_mean) - rate_ * from_mean;
  }
  double cdf(double x) const override {
    const double y = rate_ * (x - lower());
    if (y <= 0) return 0;
    return y < kInfinity ? boost::math::gamma_p(shape_, y, Policy()) : 1;
  }
  double quantile(double p) const override {
    return above_edge(lower() + boost::math::gamma_p_inv(shape_, p, Policy()) / rate_, lower());
  }
  double edge_power() const override { return shape_ - 1; }
  std::vector<double> landmarks() const override {
    return points_around(lower() + mean_, std::sqrt(shape_) / rate_, kExponentialSteps, lower());
  }
  std::string describe() const override {
    return fmt::format("gamma(shape {}, rate {}{})", shape_, rate_, describe_offset());
  }

 private:
  double shape_, rate_, mean_, log_at_mean_;
};

class Exponential final : public OffsetDensity {
 public:
  Exponential(double mean, double offset)
      : OffsetDensity(offset), mean_(mean), log_peak_(-std::log(mean)) {}

  double log_pdf(double x) const override { return log_pdf_above_lower(x - lower()); }
  double log_pdf_above_lower(double excess) const override {
    return excess >= 0 ? log_peak_ - excess / mean_ : -kInfinity;
  }
  double cdf(double x) const override {
    return x > lower() ? -std::expm1((lower() - x) / mean_) : 0;
  }
  double quantile(double p) const override { return lower() - mean_ * std::log1p(-p); }
  std::vector<double> landmarks() const override {
    return points_around(lower(), mean_, kExponentialSteps, lower());
  }
  std::string describe() const override {
    return fmt::format("exponential(mean {}{})", mean_, describe_offset());
  }

 private:
  double mean_, log_peak_;
};

}  // namespace

DensityPtr normal(double mean, double sd) {
  const Arguments check{"normal"};
  check.finite("mean", mean);
  check.positive("sd", sd);
  return std::make_shared<Normal>(mean, sd);
}

DensityPtr lognormal(double meanlog, double sdlog, double offset) {
  const Arguments check{"lognormal"};
  check.require(std::abs(meanlog) <= 700, "meanlog", meanlog,
                "from -700 to 700: it is the natural log of the median");
  check.positive("sdlog", sdlog);
  check.finite("offset", offset);
  return std::make_shared<Lognormal>(meanlog, sdlog, offset);
}

DensityPtr gamma(double shape, double rate, double offset) {
  const Arguments check{"gamma"};
  check.positive("shape", shape);
  check.positive("rate", rate);
  check.positive("shape / rate", shape / rate);
  check.finite("offset", offset);
  return blunted(std::make_shared<Gamma>(shape, rate, offset), shape < 1, false);
}

DensityPtr exponential(double mean, double offset) {
  const Arguments check{"exponential"};
  check.positive("mean", mean);
  check.finite("offset", offset);
  return std::make_shared<Exponential>(mean, offset);
}

}  // namespace stemcrown::density
