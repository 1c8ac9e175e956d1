#pragma once

#include <span>
#include <string>
#include <vector>

#include "stemcrown/analysis/results.hpp"
#include "stemcrown/priors/calibration_effects.hpp"

namespace stemcrown {

/// For each calibrated node: what was written, the prior that results, and why they differ.
class CalibrationReport {
 public:
  CalibrationReport(const Analysis& analysis, const AveragedPrior& prior, int threads);

  /// Warns of the nodes whose prior is far from what was written.
  void tell(Listener& listener) const;
  /// `posterior` has one entry per internal node, or none.
  void add_to(SummaryFile& file, std::span<const Summary> posterior) const;
  std::string table(std::span<const Summary> posterior) const;

 private:
  const std::string& name(int v) const { return analysis_.tree_prior().node_names[v]; }
  std::string describe_causes(const CalibrationEffect& effect) const;

  const Analysis& analysis_;
  bool matched_;
  std::vector<CalibrationEffect> effects_;
};

Summary summarise(const AgeDistribution& distribution);

/// One line on the size of the analysis and its prior.
std::string describe_analysis(const Analysis& analysis, Config& config);

}  // namespace stemcrown
