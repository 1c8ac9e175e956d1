#pragma once

#include <memory>

#include "stemcrown/core/pulse.hpp"
#include "stemcrown/shifts/dated_test.hpp"
#include "stemcrown/shifts/undated_test.hpp"
#include "stemcrown/simulation/trees.hpp"

namespace stemcrown {

class SharedPasses;

struct TestedClade {
  int node;
  /// By default, the middle of the stem of a dated tree; in another, all ages.
  std::optional<double> age{};
};

/// Tests of some clades of one tree, each for a single shift. Threads may share it.
class ShiftScan {
 public:
  /// With no `clades`, every clade of two tips or more is tested. An internal node that is as old
  /// as its parent, or `is_arbitrary`, only splits a polytomy, and may not be listed or calibrated.
  ShiftScan(DatedTree dated, double origin, RateFamily family,
            std::vector<TestedClade> clades = {});
  ShiftScan(CalibratedTree calibrated, RateFamily family, std::vector<TestedClade> clades = {},
            const std::vector<bool>& is_arbitrary = {});
  ShiftScan(const ShiftScan&) = delete;
  ShiftScan& operator=(const ShiftScan&) = delete;
  ~ShiftScan();

  const std::vector<TestedClade>& clades() const { return clades_; }
  double log_ratio(const TestedClade& clade) const { return fit(clade).log_ratio; }
  /// For one of clades().
  ShiftFit fit(const TestedClade& clade) const;
  /// Of all clades(). Here and below, `pulse` is called for each clade, and may throw to stop.
  double largest(const Pulse& pulse = {}) const;
  /// The same for a random tree without shifts. It has this tree's node ages or, for an undated
  /// one, a draw of them, each with its calibrations. A polytomy keeps its number of branches.
  double simulate_largest(Rng& rng, const Pulse& pulse = {}) const;

  bool is_dated() const { return dated_.has_value(); }
  /// By node of an undated tree, under its best rates without a shift.
  std::vector<double> median_ages() const;

 private:
  // `typical` is a point near the best rates without a shift; if empty, they are searched for.
  ShiftScan(CalibratedTree calibrated, RateFamily family, std::vector<TestedClade> clades,
            const std::vector<bool>& is_arbitrary, std::vector<double> typical);

  const Tree& tree() const { return dated_ ? dated_->tree : calibrated_->tree(); }
  void list_clades(const std::vector<bool>& is_arbitrary);
  std::vector<TestedClade> counterparts(const DatedTree& random, Rng& rng) const;

  RateFamily family_;
  std::vector<TestedClade> clades_;
  bool tests_all_;
  std::vector<bool> is_arbitrary_;  // By node of tree().
  std::vector<int> node_of_;        // From the given undated tree to tree(), which is split anew.
  std::optional<DatedTree> dated_;
  double origin_ = 0;
  std::optional<DatedShiftTest> dated_test_;
  std::optional<CalibratedTree> calibrated_;
  std::optional<UndatedShiftTest> undated_test_;
  std::vector<double> typical_;
  std::unique_ptr<const SharedPasses> passes_;
  std::optional<ExactPrior> null_prior_;  // A random tree has none.
};

/// The chance, without any shift, that some tested clade has a ratio this large, from the values of
/// simulate_largest() in increasing order.
double scan_p_value(double log_ratio, std::span<const double> simulated);

}  // namespace stemcrown
