#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stemcrown/core/calibrated_tree.hpp"

namespace stemcrown {

/// A calibrated node's prior beside what the user wrote.
struct CalibrationEffect {
  struct Cause {
    static constexpr int kTreePrior = -1;
    /// Many calibrations, of which none does much alone.
    static constexpr int kOtherCalibrations = -2;

    int node;             ///< Whose calibrations, or one of the above.
    double distance;      ///< By how much it changes the distribution function, at most.
    double median_shift;  ///< Positive if it makes the node older.
  };

  /// For the calibrated node v of `tree`, with no causes.
  CalibrationEffect(const CalibratedTree& tree, int v, AgeDistribution prior);

  /// Positive if the effective prior has clearly left the written 95% range on the old side,
  /// negative if on the young side, and otherwise 0.
  int direction() const;
  /// The share of `prior` beyond the written 95% range, on that side.
  double share_beyond(const AgeDistribution& prior) const;
  /// Whether the cause works against the direction.
  bool is_resisted_by(const Cause& cause) const { return direction() * cause.median_shift < 0; }

  int node;
  std::string description;
  /// Absent for a one-sided bound, which is no distribution.
  std::optional<AgeDistribution> written;
  AgeDistribution effective;
  double outside = 0;         ///< The share of the effective prior outside the written 95% range.
  double distance = 0;        ///< Between the two distribution functions.
  std::vector<Cause> causes;  ///< The strongest first, and those that resist last.
};

/// In increasing order.
std::vector<int> calibrated_nodes(const CalibratedTree& tree);

/// Of a node's prior, the share outside the written 95% range that counts as a clear departure.
inline constexpr double kTooMuchOutside = 0.1;

/// At the root of two tips: for calibrations apart from all others, or of a stem, which is no node.
CalibratedTree on_a_tree_of_their_own(std::vector<Calibration> calibrations, double time_scale);

}  // namespace stemcrown
