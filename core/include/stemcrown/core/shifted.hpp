#pragma once

#include <memory>
#include <string>
#include <vector>

#include "stemcrown/core/exact_prior.hpp"

namespace stemcrown {

/// From `age` on, the lineage on the branch above `node`, and its descendants, follow another
/// process (Didier 2019, Theorem 3).
struct Shift {
  int node = kNoNode;
  double age = 0;
  std::string name{};   ///< For messages.
  std::string place{};  ///< Where the user wrote it, for messages.
};

/// The bounds that make each shift's branch span its age. They belong among the calibrations of any
/// tree that is used with these shifts. Throws InputError for a shift at the root or at no age.
std::vector<Calibration> shift_bounds(const Tree& tree, const std::vector<Shift>& shifts);

/// Which process each node follows: 0 is the background's, and i + 1 that of shift i.
class ShiftLayout {
 public:
  /// `calibrated` holds the shift_bounds(). Shifts may be nested, or follow each other on a branch.
  ShiftLayout(const CalibratedTree& calibrated, std::vector<Shift> shifts);

  const std::vector<Shift>& shifts() const { return shifts_; }
  int regime_of(int v) const { return regime_of_[v]; }
  int regime_before(int shift) const { return regime_before_[shift]; }
  /// The tree with no calibrations but those bounds.
  const CalibratedTree& bare() const { return bare_; }

 private:
  std::vector<Shift> shifts_;
  std::vector<int> regime_of_;
  std::vector<int> regime_before_;
  CalibratedTree bare_;
};

/// A background process with shifts. Asked without a node, it answers for the background.
class ShiftedDiversification final : public Diversification {
 public:
  using Processes = std::vector<std::shared_ptr<const Diversification>>;

  /// The background's process, and then one for each shift.
  static std::shared_ptr<const Diversification> make(std::shared_ptr<const ShiftLayout> layout,
                                                     Processes processes);

  double log_cumulative(double age) const override { return background().log_cumulative(age); }
  double log_density(double age) const override { return background().log_density(age); }
  double age_at(double level) const override { return background().age_at(level); }
  double log_single_descendant(double age) const override {
    return background().log_single_descendant(age);
  }
  double oldest() const override;

  const Diversification& at_node(int v) const override {
    return *processes_[layout_->regime_of(v)];
  }
  double log_shift_factor() const override;
  const ExactPrior* uncalibrated() const override { return uncalibrated_.get(); }

 private:
  ShiftedDiversification(std::shared_ptr<const ShiftLayout> layout, Processes processes)
      : layout_(std::move(layout)), processes_(std::move(processes)) {}
  const Diversification& background() const { return *processes_[0]; }

  std::shared_ptr<const ShiftLayout> layout_;
  Processes processes_;
  std::shared_ptr<const ExactPrior> uncalibrated_;
};

}  // namespace stemcrown
