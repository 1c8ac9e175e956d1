#pragma once

#include <functional>

#include "stemcrown/moves/common.hpp"

namespace stemcrown::moves {

/// One way to step a parameter of a relaxed clock, such as its variance.
struct VarianceKernel {
  /// The groups that it affects, from the first to before the second.
  std::array<int, 2> groups;
  /// Writes the step, and returns its log Hastings ratio.
  std::function<double(Step&, double jump)> write;
};

/// Together they reach all of those that can move.
std::vector<VarianceKernel> variance_kernels(const RelaxedClock& clock);
/// Adds one for each part of a parameter that has a part for each group.
void add_group_kernels(const Parameter& parameter, std::vector<VarianceKernel>& kernels);

}  // namespace stemcrown::moves
