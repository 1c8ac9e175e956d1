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
  const std::vector<CalibrationEffect>& effects() const { return effects_; }
  /// A header, and the 95% ranges of at most so many calibrations.
  std::vector<report::Page::Row> rows(std::span<const Summary> posterior, std::size_t most) const;
  std::string table(std::span<const Summary> posterior) const;

 private:
  const std::string& name(int v) const { return analysis_.tree_prior().node_names[v]; }
  std::string describe_causes(const CalibrationEffect& effect) const;

  const Analysis& analysis_;
  bool matched_;
  std::vector<CalibrationEffect> effects_;
};

Summary summarise(const AgeDistribution& distribution);

}  // namespace stemcrown
