#pragma once

#include <span>
#include <vector>

#include "stemcrown/mcmc/trace_table.hpp"

namespace stemcrown {

/// A peak of the posterior, told from others by the logs of a few columns: the landmarks.
struct Peak {
  std::vector<double> centre;  ///< By landmark.
  std::vector<double> spread;
  /// By peak: the chance in each round that a chain in this peak goes to that one.
  std::vector<double> departures{};

  /// The most spreads by which the point is off the centre, in any landmark.
  double distance(std::span<const double> point) const;
  /// Whether the point is as near to the centre as most of the peak's own are.
  bool holds(std::span<const double> point) const;
  /// Whether the two could be estimates of one peak.
  bool overlaps(const Peak& other) const;
};

/// The peak under which the point is most likely.
int nearest_peak(std::span<const Peak> peaks, std::span<const double> point);

/// What warm-up has found.
struct Peaks {
  std::vector<int> landmarks;  ///< Their columns.
  std::vector<Peak> found;

  /// The part of the samples that lies in each peak.
  std::vector<double> shares(const TraceTable& traces) const;
  /// The rounds, over all chains, after which any peak that holds a hundredth of the posterior is
  /// all but sure to have been visited. Infinite if there is one that no move leaves.
  double rounds_needed(std::span<const double> shares) const;
  /// The landmark in which two peaks differ the most.
  int widest_gap(int a, int b) const;
  /// Whether the samples thin out between two peaks. If not, one is just a shoulder of the other.
  bool has_valley(const TraceTable& traces, int major, int minor) const;
};

}  // namespace stemcrown
