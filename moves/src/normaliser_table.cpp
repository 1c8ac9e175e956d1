#include "normaliser_table.hpp"

namespace stemcrown::moves {
namespace {

// Coordinates are held within this distance of the median, where every rate is still valid.
constexpr double kReach = 20;

double to_coordinate(double value, double upper) {
  return std::log(upper == kInfinity ? value : value / (upper - value));
}

double from_coordinate(double coordinate, double upper) {
  return upper == kInfinity ? std::exp(coordinate) : upper / (1 + std::exp(-coordinate));
}

std::array<double, 4> cubic_weights(double x) {
  return {-x * (x - 1) * (x - 2) / 6, (x + 1) * (x - 1) * (x - 2) / 2, -(x + 1) * x * (x - 2) / 2,
          (x + 1) * x * (x - 1) / 6};
}

}  // namespace

void NormaliserTable::lay_out(const TreePrior& prior) {
  const RateModel& rates = prior.spec().rates;
  medians_ = rates.medians();
  for (const int i : rates.free_entries()) {
    const double upper = rates.entries[i].spec.upper;
    axes_.push_back({i, upper, to_coordinate(medians_[i], upper)});
  }
  // The function grows with the tips, and the error with the fourth power of the spacing.
  spacing_ = std::min(0.7, std::pow(16.0 / prior.tree().tip_count(), 0.25));
}

double NormaliserTable::exact(const TreePrior& prior, const Point& point) {
  if (const auto found = points_.find(point); found != points_.end()) return found->second;
  std::vector<double> values = medians_;
  for (std::size_t a = 0; a < axes_.size(); ++a) {
    values[axes_[a].entry] = from_coordinate(axes_[a].centre + point[a] * spacing_, axes_[a].upper);
  }
  return points_[point] = prior.log_normaliser(values);
}

const std::vector<double>& NormaliserTable::cell(const TreePrior& prior, const Point& corner) {
  std::vector<double>& values = cells_[corner];
  for (std::size_t i = values.size(); i < std::size_t{1} << (2 * axes_.size()); ++i) {
    Point point = corner;
    for (std::size_t a = 0; a < axes_.size(); ++a)
      point[a] += static_cast<int>(i >> (2 * a) & 3U) - 1;
    values.push_back(exact(prior, point));
  }
  return values;
}

double NormaliserTable::at(const TreePrior& prior, const State& state) {
  const std::lock_guard lock(mutex_);
  if (axes_.empty()) lay_out(prior);
  Point corner{};
  std::array<std::array<double, 4>, kMaxDimensions> weights{};
  for (std::size_t a = 0; a < axes_.size(); ++a) {
    const Axis& axis = axes_[a];
    const double offset =
        to_coordinate(prior.rates()[axis.entry]->get(state), axis.upper) - axis.centre;
    const double position = std::clamp(offset, -kReach, kReach) / spacing_;
    corner[a] = static_cast<int>(std::floor(position));
    weights[a] = cubic_weights(position - corner[a]);
  }
  const std::vector<double>& values = cell(prior, corner);
  double sum = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    double term = values[i];
    for (std::size_t a = 0; a < axes_.size(); ++a) term *= weights[a][i >> (2 * a) & 3U];
    sum += term;
  }
  return sum;
}

}  // namespace stemcrown::moves
