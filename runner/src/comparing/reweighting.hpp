#pragma once

#include "comparing/calibration_case.hpp"
#include "comparing/logged_samples.hpp"
#include "comparing/smooth_fit.hpp"

namespace stemcrown {

/// Leaves a calibration out of a converged run by weighting its samples.
class Reweighting {
 public:
  Reweighting(const Analysis& analysis, const LoggedSamples& samples, double target_ess,
              int threads)
      : analysis_(analysis), samples_(samples), target_ess_(target_ess), threads_(threads) {}

  /// Nothing unless the result can be trusted.
  std::optional<OthersView> without(const CalibrationCase& calibration);

 private:
  std::vector<double> log_integrals(const CalibratedTree& calibrated) const;
  bool add_normalisers(const CalibratedTree& rest, std::vector<double>& log_weights);

  const Analysis& analysis_;
  const LoggedSamples& samples_;
  double target_ess_;
  int threads_;
  std::optional<SmoothFit> over_rates_;
  std::vector<double> whole_integrals_;  // At its probes.
};

}  // namespace stemcrown
