#pragma once

#include <mutex>

#include "shifts/age_grid.hpp"
#include "shifts/box_newton.hpp"
#include "stemcrown/shifts/undated_test.hpp"

namespace stemcrown {

/// The fits of an UndatedShiftTest for many clades. All start from the best rates without a shift,
/// where they share the passes over the tree, and most need no other. Each result is checked on a
/// finer grid; if none is fine enough, the test itself gives it. Threads may share this object.
class SharedPasses {
 public:
  /// `typical` is a point of the test's chart near the best one without a shift. The ages are all
  /// that will be asked for. The test must outlive this object.
  SharedPasses(const UndatedShiftTest& test, std::span<const double> typical,
               std::vector<double> shift_ages);

  ShiftFit fit(int v, std::optional<double> age) const;
  /// What hope() keeps from one clade to the next. It starts empty.
  using Descents = std::vector<AgeGrid::Descent>;
  /// A quick and generous estimate of the log ratio, by which a search for the largest can pass
  /// over most clades. Infinite if there is none.
  double hope(int v, std::optional<double> age, Descents& descents) const;

 private:
  static constexpr int kGrids = 6;

  struct Level {
    std::once_flag has_grid, has_stencil;
    std::optional<AgeGrid> grid;
    AgeGrid::Pass start;
    std::vector<AgeGrid::Pass> near;  // At the other points of its stencil.
  };
  class Clade;

  Epoch rates(const newton::Point& point) const;
  const Level& level(int index) const;
  const AgeGrid::Pass& shared_pass(int index, std::size_t point) const;

  const UndatedShiftTest& test_;
  std::vector<double> shift_ages_;
  std::vector<double> edges_;
  newton::Point lower_, upper_, start_;
  int first_level_ = 0;
  // Calibrations that press clades far down are fitted by a fast turnover. The likelihoods then
  // have plateaus and second peaks, so that one step says little of the rest.
  bool is_rugged_ = false;
  mutable std::array<Level, kGrids> levels_;
};

}  // namespace stemcrown
