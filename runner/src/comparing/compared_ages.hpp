#pragma once

#include "comparing/findings.hpp"
#include "comparing/matched_clades.hpp"

namespace stemcrown {

/// The ages of two or more runs side by side, and comparison.tsv.
void add_compared_ages(Findings& findings, std::span<const FinishedRun> runs,
                       const MatchedClades& matched);

}  // namespace stemcrown
