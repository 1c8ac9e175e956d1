#pragma once

#include <span>
#include <vector>

#include "stemcrown/priors/rate_model.hpp"

namespace stemcrown {

/// One real coordinate for each estimated entry of a rate model: the normal score of its prior.
class RateCoordinates {
 public:
  struct Point {
    std::vector<double> rates;  ///< One value per entry.
    double log_prior;           ///< A density in the coordinates, up to a constant.
  };

  /// `model` must outlive this object.
  explicit RateCoordinates(const RateModel& model);

  std::size_t size() const { return axes_.size(); }
  Point at(std::span<const double> coordinates) const;

  /// Calibrations can hold birth minus death near 1 / `age` while both are a thousand times that.
  /// This gives that sliver room: a death rate's coordinate becomes roughly the signed log of its
  /// distance from the birth rate.
  void stretch_deaths(double age);
  /// About how far from 0 the prior spreads on each axis.
  std::vector<double> spreads() const;

 private:
  struct Axis {
    int entry;
    int birth = -1;  // The entry that a stretched axis is measured from.
  };

  const RateModel& model_;
  std::vector<double> medians_;
  std::vector<Axis> axes_;
  double least_net_rate_ = 0;
};

}  // namespace stemcrown
