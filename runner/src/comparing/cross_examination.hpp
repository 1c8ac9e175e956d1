#pragma once

#include "comparing/calibration_case.hpp"
#include "comparing/finished_run.hpp"
#include "comparing/schedule.hpp"
#include "results/job.hpp"

namespace stemcrown {

/// A calibration is named if its p-value is below this.
inline constexpr double kConflictLevel = 0.05;

/// One calibration against the rest.
struct CalibrationTest {
  enum class Verdict {
    kConflicts,
    kCleared,  ///< It conflicts with the rest, but not once those that are named go too.
    kAgrees,
    kUntestable,  ///< Nothing else sets the scale of time.
    kUnfinished,
  };

  CalibrationCase calibration;
  Summary posterior{};  ///< Of its node, with every calibration.
  Verdict verdict = Verdict::kUnfinished;
  std::optional<OthersView> without{};
  bool is_reweighted = false;
  /// If it is one of several suspects: the view with some of the others left out too.
  std::optional<OthersView> retest{};
  std::vector<std::string> also_left_out{};
  std::string note{};

  bool has_poor_rerun() const {
    return (without && !without->converged) || (retest && !retest->converged);
  }
  bool is_settled() const { return verdict != Verdict::kUnfinished && !has_poor_rerun(); }
};

/// Tests each calibration, by reweighting the run of the analysis or else by running it again. A
/// wrong fossil makes sound ones look wrong too, so a suspect is named only if it still conflicts
/// without the other suspects, or else without those that are named. `held` is the analysis's
/// config. Reruns that have converged are kept in the job's checkpoint.
std::vector<CalibrationTest> cross_examine(std::vector<CalibrationCase> cases, Job& job,
                                           const Json& held, const Analysis& analysis,
                                           const FinishedRun& run, Schedule& schedule);

}  // namespace stemcrown
