#pragma once

#include <vector>

#include "stemcrown/core/age_distribution.hpp"
#include "stemcrown/core/calibrated_tree.hpp"

namespace stemcrown {

/// A node whose calibration has a valley that small steps would seldom cross, or a spike that they
/// would seldom enter or leave.
struct PeakedNode {
  int node;
  AgeDistribution written;
};

std::vector<PeakedNode> find_peaked_nodes(const CalibratedTree& written);

}  // namespace stemcrown
