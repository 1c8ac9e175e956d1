#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "dating/posterior.hpp"
#include "results/summary_file.hpp"
#include "stemcrown/priors/averaged_prior.hpp"
#include "stemcrown/priors/calibration_effects.hpp"

namespace stemcrown {

/// The priors of the calibrated nodes, and how well they are known.
struct EffectivePriors {
  std::map<int, AgeDistribution> marginals{};
  AveragedPrior::Accuracy accuracy{};
  std::optional<double> sampled_ess{};  ///< If they come from samples: the least of any node.
};

/// For each calibrated node: what was written, the prior that results, and why they differ.
class CalibrationReport {
 public:
  /// Causes are found only where there is a `prior` to vary.
  CalibrationReport(const Analysis& analysis, Config& config, EffectivePriors priors,
                    const AveragedPrior* prior, int threads);
  /// For a command that needs the prior of no other nodes.
  static CalibrationReport compute(const Analysis& analysis, Config& config, int threads,
                                   Listener& listener);

  /// Warns of the nodes whose prior is far from what was written, and of what the priors lack.
  void tell(Listener& listener) const;
  /// Warns of the nodes whose posterior is far from what was written.
  void tell_conflicts(const Posterior& posterior, Listener& listener) const;
  /// Says which of the config's factors the priors leave out; empty if none.
  std::string omission() const;
  /// `posterior` has the Posterior's kept_ages, or nothing.
  void add_to(SummaryFile& file, const ShownTree& shown, std::span<const Summary> posterior) const;
  const std::vector<CalibrationEffect>& effects() const { return effects_; }
  /// A header, and the 95% ranges of at most so many calibrations.
  std::vector<report::Page::Row> rows(std::span<const Summary> posterior, std::size_t most) const;
  std::string table(std::span<const Summary> posterior) const;

 private:
  const std::string& name(int v) const { return analysis_.tree_prior().node_names[v]; }
  std::string cause_name(const CalibrationEffect::Cause& cause, const char* tree_prior,
                         const char* others) const;
  std::string describe_causes(const CalibrationEffect& effect) const;

  std::vector<std::string> clash_names(int v) const;

  const Analysis& analysis_;
  bool matched_;
  std::vector<std::string> omitted_factors_;
  AveragedPrior::Accuracy accuracy_;
  std::optional<double> sampled_ess_;
  std::map<int, const std::vector<int>*> clashes_;
  std::vector<CalibrationEffect> effects_;  // Ancestors first.
};

Summary summarise(const AgeDistribution& distribution);
std::string describe_accuracy(const AveragedPrior::Accuracy& accuracy);

}  // namespace stemcrown
