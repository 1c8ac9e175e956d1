#pragma once

#include <span>
#include <string_view>

#include "stemcrown/core/calibration.hpp"

namespace stemcrown::reading {

/// The two programs give different meanings to the arguments of one name.
enum class CalibrationDialect { kBeauti, kMrBayes };

/// The ages of a NEXUS calibration such as offsetlognormal(10, 5, 0.5), without its node. Throws
/// InputError, without a place.
Calibration nexus_calibration(CalibrationDialect dialect, std::string_view name,
                              std::span<const double> arguments);

}  // namespace stemcrown::reading
