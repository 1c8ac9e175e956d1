// Densities on a finite interval.

#include <fmt/format.h>

#include <algorithm>
#include <boost/math/special_functions/beta.hpp>

#include "densities/common.hpp"
#include "stemcrown/core/density.hpp"

namespace stemcrown::density {
namespace {

using namespace detail;

class Uniform final : public Density {
 public:
  Uniform(double min, double max) : min_(min), max_(max), log_height_(-std::log(max - min)) {}

  double log_pdf(double x) const override {
    return x >= min_ && x <= max_ ? log_height_ : -kInfinity;
  }
  double cdf(double x) const override { return std::clamp((x - min_) / (max_ - min_), 0.0, 1.0); }
  double quantile(double p) const override { return std::min(min_ + p * (max_ - min_), max_); }
  double lower() const override { return min_; }
  double upper() const override { return max_; }
  std::vector<double> landmarks() const override { return {}; }
  std::string describe() const override {
    return fmt::format("uniform(min {}, max {})", min_, max_);
  }

 private:
  double min_, max_, log_height_;
};

class LogUniform final : public Density {
 public:
  LogUniform(double min, double max)
      : min_(min), max_(max), span_(log_ratio(max, min, max - min)), log_span_(std::log(span_)) {}

  double log_pdf(double x) const override {
    return x >= min_ && x <= max_ ? -std::log(x) - log_span_ : -kInfinity;
  }
  double cdf(double x) const override {
    if (x <= min_) return 0;
    return x < max_ ? log_ratio(x, min_, x - min_) / span_ : 1;
  }
  double quantile(double p) const override {
    const double x = p < 0.5 ? min_ * std::exp(p * span_) : max_ * std::exp((p - 1) * span_);
    return std::clamp(x, min_, max_);
  }
  double lower() const override { return min_; }
  double upper() const override { return max_; }
  std::vector<double> landmarks() const override { return {}; }
  std::string describe() const override {
    return fmt::format("log_uniform(min {}, max {})", min_, max_);
  }

 private:
  double min_, max_, span_, log_span_;
};

/// The log density is taken relative to its value at the mean, so large shapes do not cancel.
class Beta final : public Density {
 public:
  Beta(double alpha, double beta, double min, double max)
      : alpha_(alpha),
        beta_(beta),
        min_(min),
        max_(max),
        width_(max - min),
        mean_above_min_(width_ * (alpha / (alpha + beta))),
        mean_below_max_(width_ * (beta / (alpha + beta))) {
    const auto [small, large] = std::minmax(alpha, beta);
    const double at_mean =
        boost::math::ibeta_derivative(small, large, small / (alpha + beta), Policy());
    log_at_mean_ = log_ratio(at_mean, width_);
  }

  double log_pdf(double x) const override { return log_pdf_between(x - min_, max_ - x); }
  double log_pdf_above_lower(double excess) const override {
    return log_pdf_between(excess, width_ - excess);
  }
  double cdf(double x) const override {
    if (x <= min_) return 0;
    if (x >= max_) return 1;
    return x - min_ < max_ - x ? boost::math::ibeta(alpha_, beta_, (x - min_) / width_, Policy())
                               : boost::math::ibetac(beta_, alpha_, (max_ - x) / width_, Policy());
  }
  double lower() const override { return min_; }
  double upper() const override { return max_; }
  double edge_power() const override { return alpha_ - 1; }
  std::vector<double> landmarks() const override {
    const double sd = std::sqrt(mean_above_min_ * mean_below_max_ / (alpha_ + beta_ + 1));
    return points_around(min_ + mean_above_min_, sd, kExponentialSteps, min_, max_);
  }
  std::string describe() const override {
    return fmt::format("beta(alpha {}, beta {}, min {}, max {})", alpha_, beta_, min_, max_);
  }

 private:
  double log_pdf_between(double above_min, double below_max) const {
    if (above_min < 0 || below_max < 0) return -kInfinity;
    const double from_mean =
        alpha_ < beta_ ? above_min - mean_above_min_ : mean_below_max_ - below_max;
    return log_at_mean_ + log_factor(alpha_, above_min, mean_above_min_, from_mean) +
           log_factor(beta_, below_max, mean_below_max_, -from_mean);
  }

  static double log_factor(double shape, double distance, double mean, double from_mean) {
    if (shape == 1) return 0;
    return distance > 0 ? (shape - 1) * log_ratio(distance, mean, from_mean) : -kInfinity;
  }

  double alpha_, beta_, min_, max_, width_, mean_above_min_, mean_below_max_, log_at_mean_;
};

}  // namespace

DensityPtr uniform(double min, double max) {
  Arguments{"uniform"}.interval(min, max);
  return std::make_shared<Uniform>(min, max);
}

DensityPtr log_uniform(double min, double max) {
  const Arguments check{"log_uniform"};
  check.positive("min", min);
  check.interval(min, max);
  return std::make_shared<LogUniform>(min, max);
}

DensityPtr beta(double alpha, double beta, double min, double max) {
  const Arguments check{"beta"};
  check.positive("alpha", alpha);
  check.positive("beta", beta);
  check.interval(min, max);
  return blunted(std::make_shared<Beta>(alpha, beta, min, max), alpha < 1, beta < 1);
}

}  // namespace stemcrown::density
