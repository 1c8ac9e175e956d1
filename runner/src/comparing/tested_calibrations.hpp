#pragma once

#include "comparing/cross_examination.hpp"
#include "comparing/findings.hpp"

namespace stemcrown {

/// Each calibration of a run beside what the rest say of its node, and left-out.tsv.
void add_tested_calibrations(Findings& findings, std::span<const CalibrationTest> tests,
                             const Analysis& analysis, const FinishedRun& run);

}  // namespace stemcrown
