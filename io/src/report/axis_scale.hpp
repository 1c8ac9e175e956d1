#pragma once

#include "stemcrown/core/numeric.hpp"
#include "stemcrown/report/chart.hpp"

namespace stemcrown::report {

/// From values to pixels along one axis.
class Scale {
 public:
  Scale(const Axis& axis, const std::vector<Series>& all, double Point::*part, double from,
        double to)
      : axis_(axis), from_(axis.reversed ? to : from), to_(axis.reversed ? from : to) {
    for (const Series& series : all) {
      for (const Point& point : series.points) {
        if (const double value = warp(point.*part); std::isfinite(value)) {
          low_ = std::min(low_, value);
          high_ = std::max(high_, value);
        }
      }
    }
    if (low_ > high_) low_ = high_ = 0;
    const double margin =
        high_ > low_ ? 0.03 * (high_ - low_) : std::max(0.1 * std::abs(low_), 0.1);
    if (low_ != 0) low_ -= margin;
    high_ += margin;
  }

  double operator()(double value) const {
    return std::lerp(from_, to_, (warp(value) - low_) / (high_ - low_));
  }

  std::vector<double> marks(int count) const {
    if (!axis_.numbers) return {};
    if (!axis_.log) return ticks(low_, high_, count);
    std::vector<double> values;
    for (int power = static_cast<int>(std::floor(low_)); power <= high_; ++power) {
      for (const double lead : {1, 2, 5}) {
        const double value = lead * std::pow(10, power);
        const bool fits = warp(value) >= low_ && warp(value) <= high_;
        if (fits && (lead == 1 || high_ - low_ < 2.5)) values.push_back(value);
      }
    }
    return values;
  }

 private:
  double warp(double value) const { return axis_.log ? std::log10(value) : value; }

  const Axis& axis_;
  double from_;
  double to_;
  double low_ = kInfinity;
  double high_ = -kInfinity;
};

}  // namespace stemcrown::report
