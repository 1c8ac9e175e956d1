#pragma once

#include <span>

#include "comparing/findings.hpp"
#include "comparing/finished_run.hpp"

namespace stemcrown {

/// A table of the settings in which the runs' configs differ, defaults included.
void add_run_differences(Findings& findings, std::span<const FinishedRun> runs);

}  // namespace stemcrown
