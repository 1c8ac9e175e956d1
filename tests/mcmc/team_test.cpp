#include "stemcrown/mcmc/team.hpp"

#include <gtest/gtest.h>

namespace stemcrown {
namespace {

TEST(Team, AddsInOrderAndPassesOnFailures) {
  Team alone;
  Team three(3);
  constexpr double kPlenty = 1e9;
  for (int count = 0; count < 300; ++count) {
    const auto job = [count](int i) { return 1.0 / (count + i); };
    ASSERT_EQ(three.sum(count, kPlenty, job), alone.sum(count, kPlenty, job));
  }
  EXPECT_THROW(
      three.sum(8, kPlenty, [](int i) { return i == 5 ? throw std::range_error("five") : 0.0; }),
      std::range_error);
  EXPECT_EQ(three.sum(4, kPlenty, [](int i) { return 1.0 * i; }), 6);
}

}  // namespace
}  // namespace stemcrown
