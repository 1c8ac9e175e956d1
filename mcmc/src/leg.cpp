#include "leg.hpp"

#include <algorithm>

#include "stemcrown/core/numeric.hpp"

namespace stemcrown {

void Leg::add(double power, Rung::Batch batch) {
  const auto k =
      std::ranges::lower_bound(rungs_, power, std::greater(), &Rung::power) - rungs_.begin();
  const bool is_new = k == std::ssize(rungs_) || rungs_[k].power != power;
  if (is_new) {
    rungs_.insert(rungs_.begin() + k, {power});
    variances_.emplace(variances_.begin() + k);
  }
  rungs_[k].batches.push_back(std::move(batch));
  const std::ptrdiff_t first = std::max<std::ptrdiff_t>(0, k - 1);
  const std::ptrdiff_t last = std::min(k + 1, std::ssize(rungs_) - 1);
  std::fill(variances_.begin() + first, variances_.begin() + last + 1, std::nullopt);
  for (std::ptrdiff_t i = first; i < last; ++i) {
    const Bridge bridge(rungs_[i], rungs_[i + 1]);
    if (is_new && i == first) {
      bridges_.insert(bridges_.begin() + i, bridge);
    } else {
      bridges_[i] = bridge;
    }
  }
}

// A step that shifts U by about two of its standard deviations gives an overlap of a half. Shorter
// steps would gain little, and each rung costs a warm-up. That sd grows as the power falls.
std::optional<Leg::Gap> Leg::gap() const {
  constexpr double kLeastOverlap = 0.3;
  constexpr double kShift = 1.8;
  constexpr double kLongestStep = 2.5;  // In the log of the power.
  if (rungs_.size() < 2) return Gap{rungs_.empty() ? 1.0 : 0.0, 10, false};
  for (std::size_t k = 0; k < bridges_.size(); ++k) {
    if (bridges_[k].overlap() >= kLeastOverlap) continue;
    const Rung& upper = rungs_[k];
    const Rung& lower = rungs_[k + 1];
    const double spread = upper.power * upper.sd();
    // Only the power 0 allows states that the data rule out, and no rung would come nearer to it.
    if (lower.power == 0 && spread < 0.01 && bridges_[k].overlap() > 0.02) continue;
    const double step = std::min(kLongestStep, kShift / spread);
    const double fall = upper.power * std::max(0.0, upper.range()[1] - lower.range()[1]);
    return Gap{std::max(upper.power * std::exp(-step), std::sqrt(upper.power * lower.power)),
               1 + std::log1p(fall) / step,
               upper.power < 1e-20 || lower.power > (1 - 1e-4) * upper.power};
  }
  return std::nullopt;
}

double Leg::log_ratio() const {
  double sum = 0;
  for (const Bridge& bridge : bridges_) sum += bridge.log_ratio();
  return sum;
}

// A rung's samples serve the bridges on both sides, so their errors are added before squaring.
double Leg::variance(std::size_t rung) const {
  std::optional<double>& held = variances_[rung];
  if (held) return *held;
  return held.emplace(rungs_[rung].variance_of_mean([&](double u) {
    return (rung > 0 ? bridges_[rung - 1].lower_influence(u) : 0) -
           (rung < bridges_.size() ? bridges_[rung].upper_influence(u) : 0);
  }));
}

double Leg::autocorrelation_time(std::size_t rung) const {
  const Bridge& bridge = bridges_[std::min(rung, bridges_.size() - 1)];
  const auto bounded = [&](double u) { return bridge.upper_influence(u); };
  const Rung& own = rungs_[rung];
  const double centre = own.mean(bounded);
  const double scatter = own.mean([&](double u) { return square(bounded(u) - centre); });
  return scatter > 0 ? own.rounds() * own.variance_of_mean(bounded) / scatter : 1;
}

}  // namespace stemcrown
