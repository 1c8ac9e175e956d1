#include "stemcrown/mcmc/peak_crossing.hpp"

#include "stemcrown/core/numeric.hpp"

namespace stemcrown {
namespace {

// What is left of a difference once its noise is discounted. In a large tree most coordinates are
// alike in both peaks, and their errors would otherwise add up to certain rejection.
double discounted(double difference, double error) {
  constexpr double kSignificant = 2;
  return std::abs(difference) <= kSignificant * error
             ? 0
             : difference - square(kSignificant * error) / difference;
}

}  // namespace

PeakCrossing::PeakCrossing(const Model& model, std::unique_ptr<Landscape> landscape)
    : Move("peak_crossing", 0), landscape_(std::move(landscape)) {
  for (const int column : landscape_->landmarks()) landmarks_.push_back(model.columns[column]);
}

double PeakCrossing::work() const {
  return landscape_->leap_work() + (memory().empty() ? 0 : landscape_->whole_work());
}

std::vector<double> PeakCrossing::locate(const State& state) const {
  std::vector<double> point;
  point.reserve(landmarks_.size());
  for (const Column& column : landmarks_) point.push_back(std::log(column.value(state)));
  return point;
}

void PeakCrossing::adopt(std::span<const double> survey) {
  landscape_->adopt(survey);
  memory() = {static_cast<double>(survey.size())};
  memory().insert(memory().end(), survey.begin(), survey.end());
}

void PeakCrossing::learn(std::span<const Peak> peaks, std::span<const PeakShape> shapes,
                         double samples) {
  memory().insert(memory().end(), {samples, static_cast<double>(shapes[0].mean.size())});
  for (std::size_t k = 0; k < peaks.size(); ++k) {
    for (const auto* part : {&peaks[k].centre, &peaks[k].spread, &shapes[k].mean, &shapes[k].sd})
      memory().insert(memory().end(), part->begin(), part->end());
  }
}

void PeakCrossing::recall() {
  if (memory().empty() || !peaks_.empty()) return;
  auto at = memory().begin();
  const auto take = [&](std::ptrdiff_t count) {
    at += count;
    return std::vector(at - count, at);
  };
  landscape_->adopt(take(static_cast<std::ptrdiff_t>(*at++)));
  samples_ = *at++;
  const auto coordinates = static_cast<std::ptrdiff_t>(*at++);
  while (at != memory().end()) {
    peaks_.push_back({take(std::ssize(landmarks_)), take(std::ssize(landmarks_))});
    shapes_.push_back({take(coordinates), take(coordinates)});
  }
}

// With the two peaks exchanged, the shift and the stretch change sign and the map is its own
// inverse. So the ratio is the map's Jacobian, if the point lands where the way back would start.
double PeakCrossing::propose_crossing(State& state, Rng& rng) const {
  const int count = static_cast<int>(peaks_.size());
  const int from = nearest_peak(peaks_, locate(state));
  const int to = (from + 1 + draw_index(rng, count - 1)) % count;
  const PeakShape& here = shapes_[from];
  const PeakShape& there = shapes_[to];
  const double error = 1 / std::sqrt(samples_);
  double log_jacobian = -landscape_->log_jacobian(state);
  if (!std::isfinite(log_jacobian)) return -kInfinity;
  std::vector<double> x = landscape_->coordinates(state);
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (!(here.sd[i] > 0 && there.sd[i] > 0)) continue;
    const double shift =
        discounted(there.mean[i] - here.mean[i], error * std::hypot(here.sd[i], there.sd[i]));
    const double stretch = discounted(std::log(there.sd[i]) - std::log(here.sd[i]), error);
    if (shift == 0 && stretch == 0) continue;
    // Any discount of the shift is borne by the wider peak.
    const double weight = square(here.sd[i]) / (square(here.sd[i]) + square(there.sd[i]));
    const double start = std::lerp(here.mean[i], there.mean[i], weight) - weight * shift;
    x[i] = start + shift + std::exp(stretch) * (x[i] - start);
    log_jacobian += stretch;
  }
  landscape_->set_coordinates(state, x);
  // It is not a number where the map has put nodes out of order.
  log_jacobian += landscape_->log_jacobian(state);
  const bool arrives = std::isfinite(log_jacobian) && nearest_peak(peaks_, locate(state)) == to;
  return arrives ? log_jacobian : -kInfinity;
}

void PeakCrossing::run(Step& step) {
  recall();
  step.decide(landscape_->leap(step.state(), step.rng()));
  if (!peaks_.empty()) step.decide(propose_crossing(step.state(), step.rng()));
}

void PeakCrossing::rehearse(Step& step, std::span<double> chances) {
  recall();
  for (const bool leaps : {true, false}) {
    const double log_hastings = leaps ? landscape_->leap(step.state(), step.rng())
                                      : propose_crossing(step.state(), step.rng());
    const int to = nearest_peak(peaks_, locate(step.state()));
    chances[to] += std::exp(std::min(0.0, step.probe(log_hastings)));
  }
}

}  // namespace stemcrown
