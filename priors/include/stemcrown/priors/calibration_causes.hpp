#pragma once

#include "stemcrown/priors/averaged_prior.hpp"
#include "stemcrown/priors/calibration_effects.hpp"

namespace stemcrown {

/// Finds what moves each calibrated node, by computing the prior again with fewer calibrations.
/// If that would take more than about a second, it is done for the nodes that moved the most.
void find_causes(const AveragedPrior& prior, std::vector<CalibrationEffect>& effects, int threads);

}  // namespace stemcrown
