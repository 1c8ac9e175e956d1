#include "stemcrown/priors/rate_coordinates.hpp"

#include <boost/math/distributions/normal.hpp>

namespace stemcrown {
namespace {

// Values beyond the prior's range, or far in its tails, share the scores of about -6 and 6.
double normal_score(const Density& prior, double value) {
  const double below = prior.lower() < 0 ? prior.cdf(0) : 0;
  const double p = (prior.cdf(value) - below) / (1 - below);
  return boost::math::quantile(boost::math::normal(), std::clamp(p, 1e-9, 1 - 1e-9));
}

}  // namespace

RateCoordinates::RateCoordinates(const RateModel& model)
    : model_(model), medians_(model.medians()) {
  for (const int entry : model.free_entries()) axes_.push_back({entry});
}

// Any coordinates give the same integral, so a plugin with other names only needs more points.
void RateCoordinates::stretch_deaths(double age) {
  least_net_rate_ = 1 / age;
  for (Axis& axis : axes_) {
    if (axis.entry > 0 && model_.entries[axis.entry].spec.name.starts_with("death") &&
        model_.entries[axis.entry - 1].spec.name.starts_with("birth")) {
      axis.birth = axis.entry - 1;
    }
  }
}

std::vector<double> RateCoordinates::spreads() const {
  std::vector<double> spreads;
  spreads.reserve(axes_.size());
  for (const Axis& axis : axes_) spreads.push_back(axis.birth < 0 ? 1 : 4);
  return spreads;
}

RateCoordinates::Point RateCoordinates::at(std::span<const double> coordinates) const {
  Point point{medians_, 0};
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    const ParameterSpec& spec = model_.entries[axes_[i].entry].spec;
    double score = coordinates[i];
    if (axes_[i].birth >= 0) {
      const double birth = point.rates[axes_[i].birth];
      const double level = normal_score(*spec.prior, birth);
      const double step = std::abs(normal_score(*spec.prior, birth + least_net_rate_) - level);
      // The least width keeps the rest of the prior within reach of the first search.
      const double width = step > 0 ? std::clamp(step, 3e-5, 1.0) : 1;
      const double stretched = std::clamp(score, -50.0, 50.0);
      score = level + width * std::sinh(stretched);
      point.log_prior += std::log(width * std::cosh(stretched));
    }
    const double p = boost::math::cdf(boost::math::normal(), score);
    point.rates[axes_[i].entry] = spec.quantile(std::max(p, 1e-300));
    point.log_prior -= square(score) / 2;
  }
  return point;
}

}  // namespace stemcrown
