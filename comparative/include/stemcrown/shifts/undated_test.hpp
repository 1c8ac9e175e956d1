#pragma once

#include <optional>

#include "stemcrown/core/exact_prior.hpp"
#include "stemcrown/shifts/rate_family.hpp"

namespace stemcrown {

/// The likelihood ratio for a shift in a topology with calibrations. Without an origin, the process
/// starts with the root's two lineages, at an age weighted by the root's calibration. Each
/// likelihood takes a pass of the engine; a ShiftScan is far faster for many clades.
class UndatedShiftTest {
 public:
  /// The tree must outlive this object.
  UndatedShiftTest(const CalibratedTree& calibrated, RateFamily family);

  /// For a shift on the branch above v. Without an age, both likelihoods are integrated over it,
  /// with a flat weight. Not a number if the calibrations keep that branch from the age.
  double log_ratio(int v, std::optional<double> age) const { return fit(v, age).log_ratio; }
  ShiftFit fit(int v, std::optional<double> age) const;
  /// The point of the chart with the best rates for the tree without any shift.
  std::vector<double> fit_null() const;
  /// Whether the calibrations let the branch above v have that age.
  bool allows(int v, double age) const;

  const CalibratedTree& calibrated() const { return calibrated_; }
  const RateChart& chart() const { return chart_; }

  /// Up to a constant: the log probability of the tree and its calibrations with that shift. The
  /// processes have constant rates.
  double log_likelihood(const Epoch& outside, const Epoch& inside, int v,
                        std::optional<double> age) const;
  /// The same without a shift, from the tables at some rates.
  double log_null(const ExactPrior& prior, double birth) const;
  ExactPrior tables(const Epoch& rates) const;

 private:
  double lower_of(int v) const;
  double climb(const ExactPrior& prior, double birth, int v, LogCurve below) const;
  double upper_of(int v) const;

  const CalibratedTree& calibrated_;
  RateChart chart_;
};

}  // namespace stemcrown
