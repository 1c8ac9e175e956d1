#include "stemcrown/fitting/maximise.hpp"

#include <gtest/gtest.h>

#include "stemcrown/core/error.hpp"

namespace stemcrown {
namespace {

// A narrow valley that winds up to (length, sin(length)). The optimiser follows it in small steps.
Maximum climb_valley(double length) {
  const Objective valley = [&](std::span<const double> x) {
    return -std::abs(x[0] - length) - 100 * square(x[1] - std::sin(x[0]));
  };
  return maximise(valley, {0, 0}, {{-1, -2}, {2 * length, 2}}, 0.1, 1e-9);
}

TEST(Maximise, ReachesThePeakOfAShortValley) {
  const Maximum found = require_convergence(climb_valley(3));
  EXPECT_NEAR(found.at[0], 3, 1e-3);
}

TEST(Maximise, SaysThatItRanOutOfSteps) {
  const Maximum found = climb_valley(1e5);
  EXPECT_LT(found.value, -1);
  EXPECT_FALSE(found.converged);
  EXPECT_THROW(require_convergence(found), InputError);
}

}  // namespace
}  // namespace stemcrown
