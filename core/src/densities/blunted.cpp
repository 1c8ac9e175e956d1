#include <algorithm>

#include "densities/common.hpp"

namespace stemcrown::density::detail {
namespace {

// A sliver's width as a share of its bound: too thin to show in a result, yet millions of doubles.
constexpr double kSliverWidth = 1e-9;
// With less than this in its sliver, a spike has nothing to speak of within rounding of its bound.
constexpr double kLeastMass = 1e-6;

// The stretch from a bound to `end`, over which its mass is spread evenly. It may be empty.
struct Sliver {
  double bound;
  double end;
  double mass = 0;

  double width() const { return std::abs(end - bound); }
  double log_height() const { return std::log(mass / width()); }
};

class Blunted final : public Density {
 public:
  Blunted(DensityPtr sharp, Sliver low, Sliver high)
      : sharp_(std::move(sharp)), low_(low), high_(high) {}

  double log_pdf(double x) const override {
    if (x >= low_.bound && x < low_.end) return low_.log_height();
    if (x > high_.end && x <= high_.bound) return high_.log_height();
    return sharp_->log_pdf(x);
  }
  double log_pdf_above_lower(double excess) const override {
    if (excess >= 0 && excess < low_.width()) return low_.log_height();
    const double x = low_.bound + excess;
    return x > high_.end ? log_pdf(x) : sharp_->log_pdf_above_lower(excess);
  }
  double cdf(double x) const override {
    if (x >= low_.bound && x < low_.end) return low_.mass * (x - low_.bound) / low_.width();
    if (x > high_.end && x <= high_.bound) {
      return 1 - high_.mass * (high_.bound - x) / high_.width();
    }
    return sharp_->cdf(x);
  }
  double quantile(double p) const override {
    if (p < low_.mass) return low_.bound + low_.width() * p / low_.mass;
    if (1 - p < high_.mass) return high_.bound - high_.width() * (1 - p) / high_.mass;
    return sharp_->quantile(p);
  }
  double lower() const override { return low_.bound; }
  double upper() const override { return high_.bound; }
  double edge_power() const override { return low_.mass > 0 ? 0 : sharp_->edge_power(); }
  std::vector<double> landmarks() const override {
    std::vector<double> points = sharp_->landmarks();
    points.insert(points.end(), {low_.end, high_.end});
    return sorted_inside(std::move(points), lower(), upper());
  }
  std::string describe() const override { return sharp_->describe(); }

 private:
  DensityPtr sharp_;
  Sliver low_, high_;
};

}  // namespace

DensityPtr blunted(DensityPtr sharp, bool spike_at_lower, bool spike_at_upper) {
  const auto sliver_at = [&](double bound, bool has_spike, double inward) -> Sliver {
    if (!has_spike) return {bound, bound};
    const double width =
        std::min(kSliverWidth * std::abs(bound), (sharp->upper() - sharp->lower()) / 4);
    const double end = bound + inward * width;
    const double mass = std::abs(sharp->cdf(end) - sharp->cdf(bound));
    return mass > kLeastMass ? Sliver{bound, end, mass} : Sliver{bound, bound};
  };
  const Sliver low = sliver_at(sharp->lower(), spike_at_lower, 1);
  const Sliver high = sliver_at(sharp->upper(), spike_at_upper, -1);
  if (low.mass == 0 && high.mass == 0) return sharp;
  return std::make_shared<Blunted>(std::move(sharp), low, high);
}

}  // namespace stemcrown::density::detail
