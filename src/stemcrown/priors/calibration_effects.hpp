#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stemcrown/priors/averaged_prior.hpp"

namespace stemcrown {

/// A calibrated node's prior beside what the user wrote.
struct CalibrationEffect {
  struct Cause {
    int node;             ///< Whose calibrations; kNoNode for the tree prior and the root's age.
    double distance;      ///< By how much it changes the distribution function, at most.
    double median_shift;  ///< Positive if it makes the node older.
  };

  int node;
  std::string description;
  /// Absent for a one-sided bound, which is no distribution.
  std::optional<AgeDistribution> written;
  AgeDistribution effective;
  double outside = 0;           ///< The share of the effective prior outside the written 95% range.
  double distance = 0;          ///< Between the two distribution functions.
  std::vector<Cause> causes{};  ///< The strongest first.
};

/// One entry per calibrated node of `written`, ancestors first, with no causes.
std::vector<CalibrationEffect> calibration_effects(const CalibratedTree& written,
                                                   const AveragedPrior& prior, int threads);

/// Finds the causes, at the given rates, by computing the prior again without the calibrations of
/// one node at a time, and with only those of one node and the root. If that would take more than
/// about a second, it is done for the nodes where written and effective prior differ the most.
void explain_effects(const CalibratedTree& written,
                     const std::shared_ptr<const Diversification>& model,
                     std::vector<CalibrationEffect>& effects, int threads);

}  // namespace stemcrown
