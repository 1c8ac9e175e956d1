#include "densities/common.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "stemcrown/core/error.hpp"

namespace stemcrown::density::detail {

void Arguments::require(bool holds, std::string_view name, double value,
                        std::string_view range) const {
  if (!holds || !std::isfinite(value)) {
    throw InputError(fmt::format("{} density: {} is {}, but must be {}", type, name, value, range));
  }
}

void Arguments::finite(std::string_view name, double value) const {
  require(true, name, value, "a finite number");
}

void Arguments::positive(std::string_view name, double value) const {
  require(value > 0, name, value, "a finite number above 0");
}

void Arguments::not_negative(std::string_view name, double value) const {
  require(value >= 0, name, value, "a finite number, 0 or more");
}

void Arguments::tail_mass(std::string_view name, double value) const {
  require(value >= 0 && value < 1, name, value, "a probability, at least 0 and under 1");
}

void Arguments::interval(double min, double max) const {
  finite("min", min);
  require(max > min && std::isfinite(max - min), "max", max,
          fmt::format("a finite number above min ({})", min));
}

std::vector<double> points_around(double centre, double width, std::initializer_list<double> steps,
                                  double lower, double upper) {
  std::vector<double> points;
  for (const double step : steps) {
    const double room = step < 0 ? centre - lower : upper - centre;
    if (std::abs(step) * width < 0.9 * room) points.push_back(centre + step * width);
  }
  return sorted_inside(std::move(points), lower, upper);
}

std::vector<double> sorted_inside(std::vector<double> points, double lower, double upper) {
  std::erase_if(points, [&](double x) { return !(x > lower && x < upper); });
  std::sort(points.begin(), points.end());
  points.erase(std::unique(points.begin(), points.end()), points.end());
  return points;
}

}  // namespace stemcrown::density::detail
