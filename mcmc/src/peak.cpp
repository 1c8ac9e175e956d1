#include "stemcrown/mcmc/peak.hpp"

#include "stemcrown/core/numeric.hpp"

namespace stemcrown {

double Peak::distance(std::span<const double> point) const {
  double most = 0;
  for (std::size_t i = 0; i < point.size(); ++i) {
    const double off = std::abs(point[i] - centre[i]) / spread[i];
    if (std::isnan(off)) return kInfinity;
    most = std::max(most, off);
  }
  return most;
}

bool Peak::holds(std::span<const double> point) const {
  // About the greatest of so many standard normal numbers.
  return distance(point) <= std::sqrt(2 * std::log(2.0 * static_cast<double>(point.size() + 1)));
}

bool Peak::overlaps(const Peak& other) const {
  for (std::size_t i = 0; i < centre.size(); ++i) {
    if (std::abs(centre[i] - other.centre[i]) > 2 * std::max(spread[i], other.spread[i]))
      return false;
  }
  return true;
}

int nearest_peak(std::span<const Peak> peaks, std::span<const double> point) {
  int nearest = 0;
  double least = kInfinity;
  for (int k = 0; k < std::ssize(peaks); ++k) {
    double distance = 0;
    for (std::size_t i = 0; i < point.size(); ++i) {
      distance += square((point[i] - peaks[k].centre[i]) / peaks[k].spread[i]) / 2 +
                  std::log(peaks[k].spread[i]);
    }
    if (distance < least) {
      least = distance;
      nearest = k;
    }
  }
  return nearest;
}

std::vector<double> Peaks::shares(const TraceTable& traces) const {
  std::vector<double> shares(found.size());
  std::vector<std::vector<std::span<const double>>> columns;
  columns.reserve(landmarks.size());
  for (const int column : landmarks) columns.push_back(traces.traces(column));
  const double each = 1.0 / static_cast<double>(traces.chain_count() * traces.sample_count());
  std::vector<double> point(landmarks.size());
  for (int chain = 0; chain < traces.chain_count(); ++chain) {
    for (std::size_t sample = 0; sample < traces.sample_count(); ++sample) {
      for (std::size_t i = 0; i < point.size(); ++i) point[i] = std::log(columns[i][chain][sample]);
      shares[nearest_peak(found, point)] += each;
    }
  }
  return shares;
}

// As many chains enter a peak as leave it. So one of weight w, left at rate r, is entered w r times
// a round, however hard it is to find from outside.
double Peaks::rounds_needed(std::span<const double> shares) const {
  constexpr double kLeastWeight = 0.01;
  constexpr double kVisits = 3;
  std::vector<double> rates(found.size());  // Of reaching the fullest peak, by the slowest leg.
  rates[std::ranges::max_element(shares) - shares.begin()] = kInfinity;
  for (std::size_t legs = 1; legs < found.size(); ++legs) {
    for (std::size_t k = 0; k < found.size(); ++k) {
      for (std::size_t j = 0; j < found.size(); ++j)
        rates[k] = std::max(rates[k], std::min(found[k].departures[j], rates[j]));
    }
  }
  return kVisits / (kLeastWeight * std::ranges::min(rates));
}

int Peaks::widest_gap(int a, int b) const {
  const auto gap = [&](int i) {
    return std::abs(found[a].centre[i] - found[b].centre[i]) /
           (found[a].spread[i] + found[b].spread[i]);
  };
  int widest = 0;
  for (int i = 1; i < std::ssize(landmarks); ++i) widest = gap(i) > gap(widest) ? i : widest;
  return widest;
}

bool Peaks::has_valley(const TraceTable& traces, int major, int minor) const {
  constexpr int kPlaces = 8;
  const int i = widest_gap(major, minor);
  const auto count_near = [&](double place) {
    double count = 0;
    for (const auto trace : traces.traces(landmarks[i])) {
      for (const double value : trace)
        count += std::abs(std::log(value) - place) < found[minor].spread[i] / 2 ? 1 : 0;
    }
    return count;
  };
  const double top = count_near(found[minor].centre[i]);
  for (int step = 1; step < kPlaces; ++step) {
    const double place =
        std::lerp(found[minor].centre[i], found[major].centre[i], 1.0 * step / kPlaces);
    // The dip must also be beyond chance, for a peak that has few samples.
    const double count = count_near(place);
    if (count < top / 2 && top - count > 3 * std::sqrt(top + count)) return true;
  }
  return false;
}

}  // namespace stemcrown
