#pragma once

#include <span>

#include "comparing/finished_run.hpp"
#include "stemcrown/commands/request.hpp"

namespace stemcrown {

/// One clade's age in each run that has it.
struct MatchedClade {
  /// In the order in which clades are listed.
  enum class Dependence {
    kStrong,    ///< Two medians differ by a quarter of an interval or more.
    kSlight,    ///< By less than that, but by more than Monte Carlo error.
    kNone,      ///< By no more than Monte Carlo error.
    kUnmatched  ///< Only one run has the clade.
  };

  std::string name;
  std::array<std::string, 2> taxa;
  int tips = 0;  ///< Of those that all runs have.
  /// By run, with ages on the first run's scale.
  std::vector<std::optional<FinishedRun::Node>> nodes;

  Dependence dependence = Dependence::kUnmatched;
  /// The rest is of the two runs that disagree the most.
  int younger = 0;
  int older = 0;
  double shift = 0;      ///< The difference of their medians.
  double in_errors = 0;  ///< The same over its Monte Carlo error.
  double in_widths = 0;  ///< The same over the mean width of their 95% HPD intervals.

  /// The shift as a share of the younger median.
  double relative_shift() const { return shift / nodes[younger]->age.median; }
};

/// The clades of some runs, each as the set of its tips that all the runs have.
struct MatchedClades {
  /// Each run has ages. Throws InputError if they share no two tips, or have units that cannot be
  /// converted.
  MatchedClades(std::span<const FinishedRun> runs, Listener& listener);

  std::string time_unit;
  std::optional<double> latest_date;  ///< That of age 0.
  int shared_tips = 0;
  bool has_other_tips = false;
  /// Those that depend the most on the run come first.
  std::vector<MatchedClade> clades;
};

}  // namespace stemcrown
