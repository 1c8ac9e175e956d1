#pragma once

#include <memory>

#include "stemcrown/core/calibrated_tree.hpp"
#include "stemcrown/core/diversification.hpp"

namespace stemcrown {

/// The tree with new weights in place of its calibration densities, such that under `model` each
/// calibrated node's marginal distribution is the one that was written. Of all priors with those
/// marginals, it is the closest to the process. One-sided bounds stay constraints.
///
/// An ancestor's distribution function must lie below its descendants'. Throws InputError, naming
/// each pair, where two are the same or cross by more than 0.001. Smaller crossings leave a
/// mismatch of about their size.
CalibratedTree match_calibrations(const CalibratedTree& written,
                                  const std::shared_ptr<const Diversification>& model);

}  // namespace stemcrown
