#pragma once

#include <memory>
#include <string>
#include <vector>

namespace stemcrown {

/// A normalised probability density on the real line: a calibration, or a parameter's prior.
class Density {
 public:
  virtual ~Density() = default;

  /// Minus infinity outside the support, and finite everywhere inside it, however far into a tail.
  virtual double log_pdf(double x) const = 0;
  virtual double cdf(double x) const = 0;
  /// For 0 < p < 1. The default inverts cdf().
  virtual double quantile(double p) const;

  /// The support. Either end may be infinite.
  virtual double lower() const = 0;
  virtual double upper() const = 0;

  /// log_pdf(lower() + excess) without the rounding of that sum, for a finite lower().
  virtual double log_pdf_above_lower(double excess) const { return log_pdf(lower() + excess); }
  /// The k for which the density is (x - lower())^k times a smooth positive function near a
  /// finite lower(). Infinite if it vanishes faster than any power, as the lognormal does.
  virtual double edge_power() const { return 0; }
  /// Every point inside the support where the density is not smooth, and points that bracket
  /// each feature (a peak, a cliff) that a quadrature rule could otherwise step over.
  virtual std::vector<double> landmarks() const = 0;

  /// For people, such as "gamma(shape 2, rate 20)".
  virtual std::string describe() const = 0;
};

using DensityPtr = std::shared_ptr<const Density>;

/// The built-in densities, defined in docs/densities.md. Each throws InputError, naming the
/// argument and its valid range, if an argument is out of range.
namespace density {

DensityPtr uniform(double min, double max);
DensityPtr log_uniform(double min, double max);
/// In the three soft densities, a tail mass under 1e-14 is a hard bound.
DensityPtr soft_uniform(double min, double max, double below = 0.025, double above = 0.025);
DensityPtr soft_min(double min, double below = 0.025, double p = 0.1, double c = 1);
DensityPtr soft_max(double max, double above = 0.025);
DensityPtr normal(double mean, double sd);
DensityPtr lognormal(double meanlog, double sdlog, double offset = 0);
DensityPtr gamma(double shape, double rate, double offset = 0);
/// `mean` is that of the part above the offset.
DensityPtr exponential(double mean, double offset = 0);
DensityPtr beta(double alpha, double beta, double min = 0, double max = 1);
DensityPtr skew_normal(double location, double scale, double shape);
DensityPtr skew_t(double location, double scale, double shape, double df);
/// The weights are positive, and are scaled to sum to 1.
DensityPtr mixture(std::vector<double> weights, std::vector<DensityPtr> components);

}  // namespace density
}  // namespace stemcrown
