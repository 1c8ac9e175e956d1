#include "local_normal.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include "stemcrown/core/numeric.hpp"

namespace stemcrown::moves {

std::optional<LocalNormal> LocalNormal::measure(
    int dimension, const std::function<double(const Eigen::VectorXd&)>& rise) {
  constexpr double kStep = 1e-3;
  const Eigen::MatrixXd steps = kStep * Eigen::MatrixXd::Identity(dimension, dimension);
  Eigen::VectorXd up(dimension);
  Eigen::VectorXd down(dimension);
  Eigen::MatrixXd bends = Eigen::MatrixXd::Zero(dimension, dimension);
  for (int i = 0; i < dimension; ++i) {
    up[i] = rise(steps.col(i));
    down[i] = rise(-steps.col(i));
    bends(i, i) = up[i] + down[i];
    for (int j = 0; j < i; ++j) bends(i, j) = rise(steps.col(i) + steps.col(j)) - up[i] - up[j];
  }
  if (!bends.allFinite()) return std::nullopt;
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> axes(bends / square(kStep));
  const Eigen::MatrixXd scaled =
      axes.eigenvectors() * axes.eigenvalues().cwiseAbs().cwiseMax(1).asDiagonal();
  return LocalNormal{(up - down) / (2 * kStep),
                     scaled.lazyProduct(axes.eigenvectors().transpose())};
}

Eigen::VectorXd LocalNormal::step_to_mean(int held) const {
  const Eigen::Index free = slope.size() - held;
  const Eigen::MatrixXd part = precision.bottomRightCorner(free, free);
  Eigen::VectorXd step = Eigen::VectorXd::Zero(slope.size());
  step.tail(free) = part.llt().solve(Eigen::VectorXd(slope.tail(free)));
  return step;
}

Eigen::MatrixXd LocalNormal::covariance() const {
  return precision.llt().solve(Eigen::MatrixXd::Identity(slope.size(), slope.size()));
}

}  // namespace stemcrown::moves
