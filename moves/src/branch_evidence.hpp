#pragma once

#include "stemcrown/moves/common.hpp"

namespace stemcrown::moves {

/// What the data say of one branch's log length x, as the log-likelihood slope x - precision x^2
/// / 2.
struct BranchEvidence {
  double precision = 0;
  double slope = 0;
};

/// By group of a relaxed clock and then by node, from the likelihood near the state's lengths. The
/// root's two children both have that of the branch between them.
std::vector<BranchEvidence> measure_evidence(const DatingModel& dating, State& state);

}  // namespace stemcrown::moves
