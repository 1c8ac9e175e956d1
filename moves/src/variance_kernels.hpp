#pragma once

#include <functional>

#include "stemcrown/moves/common.hpp"

namespace stemcrown::moves {

/// One way to step a relaxed clock's variance or autocorrelation.
struct VarianceKernel {
  /// The groups that it affects, from the first to before the second.
  std::array<int, 2> groups;
  /// Writes the step, and returns its log Hastings ratio.
  std::function<double(Step&, double jump)> write;
};

/// Together they reach all of those that can move.
std::vector<VarianceKernel> variance_kernels(const RelaxedClock& clock);

}  // namespace stemcrown::moves
