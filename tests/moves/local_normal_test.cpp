#include "local_normal.hpp"

#include <gtest/gtest.h>

#include <Eigen/LU>

#include "stemcrown/core/numeric.hpp"

namespace stemcrown::test {
namespace {

using moves::LocalNormal;

TEST(LocalNormal, IsTheDistributionItselfIfThatIsNormal) {
  const Eigen::Matrix3d precision{{900, 200, -50}, {200, 400, 30}, {-50, 30, 20}};
  const Eigen::Vector3d mean(0.3, -0.2, 1);
  const auto local = LocalNormal::measure(
      3, [&](const Eigen::VectorXd& shift) { return shift.dot(precision * (mean - shift / 2)); });
  if (!local) FAIL();
  EXPECT_LT((local->step_to_mean(0) - mean).norm(), 1e-6);
  EXPECT_LT((local->covariance() - precision.inverse()).norm(), 1e-6);

  // Given the first coordinate, the slope in the others vanishes.
  const Eigen::VectorXd step = local->step_to_mean(1);
  EXPECT_EQ(step[0], 0);
  EXPECT_LT((precision * (mean - step)).tail(2).norm(), 1e-5);
}

TEST(LocalNormal, StillLeadsUphillFromAValleyOrASlope) {
  const auto local = LocalNormal::measure(
      2, [](const Eigen::VectorXd& shift) { return 25 * square(shift[0]) + shift[0] - shift[1]; });
  if (!local) FAIL();
  EXPECT_NEAR(local->step_to_mean(0)[0], 1.0 / 50, 1e-6);
  EXPECT_NEAR(local->step_to_mean(0)[1], -1, 1e-6);
}

TEST(LocalNormal, IsNothingAtTheEdgeOfARange) {
  EXPECT_FALSE(LocalNormal::measure(
      1, [](const Eigen::VectorXd& shift) { return shift[0] < 0 ? -kInfinity : -shift[0]; }));
}

}  // namespace
}  // namespace stemcrown::test
