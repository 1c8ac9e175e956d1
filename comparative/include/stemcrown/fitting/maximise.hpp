#pragma once

#include <functional>
#include <span>
#include <vector>

#include "stemcrown/core/numeric.hpp"

namespace stemcrown {

/// Where it is not finite, a point is ruled out.
using Objective = std::function<double(std::span<const double>)>;

struct Maximum {
  std::vector<double> at;
  double value = -kInfinity;
  /// False if the search ran out of steps while still climbing: `at` is then only the best so far.
  bool converged = true;
};

/// For callers that cannot pass on a doubt: throws InputError unless the search converged.
Maximum require_convergence(Maximum found);

struct Box {
  std::vector<double> lower;
  std::vector<double> upper;
};

/// The local maximum near `start`, without derivatives, and never worse than the start. The
/// coordinates should change the value on like scales: `step` is the first, `tolerance` the last.
Maximum maximise(const Objective& objective, std::vector<double> start, const Box& box, double step,
                 double tolerance);

/// The maximum of a function of one number. Every peak that `points` evenly spaced values show is
/// refined; with no points, it must have only one.
Maximum maximise_on_line(const std::function<double(double)>& objective, double lower, double upper,
                         int points = 0, int bits = 22);

}  // namespace stemcrown
