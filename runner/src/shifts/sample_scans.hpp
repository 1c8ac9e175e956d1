#pragma once

#include "inputs/sampled_trees.hpp"
#include "stemcrown/mcmc/diagnostics.hpp"
#include "stemcrown/shifts/scan.hpp"

namespace stemcrown {

inline constexpr double kSignificantShift = 0.05;

/// A clade's test, repeated over the sampled trees.
struct CladeOverTrees {
  double share;        ///< Of the trees that have the clade.
  double tested;       ///< Of all trees: those that have it, and any given age on its stem.
  double significant;  ///< Likewise: those in which it shows a shift.
  Summary log_ratio, p_value, net_inside, net_outside;  ///< Where it was tested.
};

struct ShiftsOverTrees {
  std::size_t trees = 0;
  double significant = 0;  ///< The share of the trees in which any tested clade shows a shift.
  Summary best_p_value{};
  std::size_t simulations = 0;
  std::vector<CladeOverTrees> clades{};  ///< In the order of the central scan's.
};

/// The scans of the sampled trees. Threads may share them.
class SampleScans {
 public:
  /// `central` scans the config's tree, and `listed` are its clades as they were given, if any
  /// were. Without an origin, each tree starts at its root. The sample must outlive this object.
  SampleScans(const TreeSample& sample, const ShiftScan& central,
              const std::vector<TestedClade>& listed, RateFamily family,
              std::optional<double> origin);

  /// The number of trees in which there is a clade to test.
  std::size_t size() const { return scans_.size(); }
  /// The numbers that combine() needs of one of them.
  std::vector<double> fit(std::size_t tree, const Pulse& pulse) const;
  /// The simulations take their ages from each tree in turn, and serve all trees.
  double simulate_largest(std::size_t simulation, Rng& rng, const Pulse& pulse) const;
  /// From every tree's fit(), end to end, and the simulated values in increasing order. Nothing if
  /// some fits are missing.
  std::optional<ShiftsOverTrees> combine(std::span<const double> fits,
                                         std::span<const double> simulated) const;

 private:
  struct OneTree {
    std::unique_ptr<const ShiftScan> scan;
    std::vector<int> central_index;  // By clade of the scan; -1 if the central one lacks it.
  };

  const TreeSample& sample_;
  std::vector<int> nodes_;  // Of the central scan's clades.
  std::vector<OneTree> scans_;
};

}  // namespace stemcrown
