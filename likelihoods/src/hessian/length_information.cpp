#include "hessian/length_information.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include "stemcrown/core/numeric.hpp"

namespace stemcrown {
namespace {

// For each branch, the distance from its upper end down to the nearest tip. The dates of very
// shallow nodes rest on a few substitutions, and are judged on a tenth of the tree's depth.
std::vector<double> branch_heights(const BranchHessian& block) {
  const int nodes = static_cast<int>(block.parents.size());
  std::vector<double> heights(nodes, kInfinity);
  for (int v = nodes - 1; v > 0; --v) {
    if (std::isinf(heights[v])) heights[v] = 0;
    double& above = heights[block.parents[v]];
    above = std::min(above, heights[v] + block.lengths[v - 1]);
  }
  std::vector<double> depths(nodes);
  std::vector<double> tip_depths;
  for (int v = 1; v < nodes; ++v) {
    depths[v] = depths[block.parents[v]] + block.lengths[v - 1];
    if (v + 1 == nodes || block.parents[v + 1] != v) tip_depths.push_back(depths[v]);
  }
  const auto median = tip_depths.begin() + std::ssize(tip_depths) / 2;
  std::ranges::nth_element(tip_depths, median);
  std::vector<double> by_branch;
  for (int v = 1; v < nodes; ++v)
    by_branch.push_back(std::max(heights[block.parents[v]], *median / 10));
  return by_branch;
}

}  // namespace

LengthInformation::LengthInformation(const BranchHessian& block) : block_(block) {
  constexpr double kLargestError = 100;
  constexpr int kMostStiffenings = 10;
  const auto size = std::ssize(block.lengths);
  const auto lengths = Eigen::ArrayXd::Map(block.lengths.data(), size);
  const auto gradient = Eigen::ArrayXd::Map(block.gradient.data(), size);
  const auto hessian = Eigen::MatrixXd::Map(block.hessian.data(), size, size);
  Eigen::ArrayXd precisions = hessian.diagonal().array().abs().max(1 / square(kLargestError));
  // A length that is pressed against 0 is held by its slope. Its curvature is then ours to choose,
  // since the branch's shape makes up for it.
  const Eigen::ArrayXd pressure =
      (gradient < 0 && lengths * precisions.sqrt() < 0.01).select(gradient, 0);
  precisions += pressure.square();
  for (int k = 0; k < kMostStiffenings && !is_definite_; ++k) {
    errors_ = precisions.rsqrt();
    slopes_ = pressure * errors_.array();
    matrix_ = errors_.asDiagonal() * (hessian + hessian.transpose()) * errors_.asDiagonal() / -2;
    matrix_.diagonal().setConstant(1 + 1e-6);
    is_definite_ = invert();
    if (!(pressure < 0).any()) break;
    precisions = (pressure < 0).select(2 * precisions, precisions);
  }
  // The nearest matrix that has an inverse shows which branches are to blame.
  for (double ridge = 1e-4; variances_.size() == 0; ridge *= 2) {
    matrix_.diagonal().setConstant(1 + ridge);
    invert();
  }
}

bool LengthInformation::invert() {
  factor_.reset();
  if (!factor_.emplace(matrix_).exists()) return false;
  variances_ = factor_->inverse_diagonal();
  return true;
}

void LengthInformation::free_model(const Eigen::MatrixXd& model_rows) {
  const Eigen::Index count = model_rows.rows();
  if (count == 0 || !is_definite_) return;
  const Eigen::MatrixXd across = model_rows.leftCols(errors_.size()) * errors_.asDiagonal();
  const Eigen::MatrixXd response = factor_->solve(across.transpose());
  const Eigen::MatrixXd explained = across * response;
  // The information on the parameters that is left once the lengths are free. A parameter's log is
  // taken to be known to within 1 at least.
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> eigen(-model_rows.rightCols(count) -
                                                             explained);
  const Eigen::MatrixXd left = eigen.eigenvectors() *
                               eigen.eigenvalues().cwiseAbs().cwiseMax(1).asDiagonal() *
                               eigen.eigenvectors().transpose();
  matrix_.noalias() -=
      across.transpose() * Eigen::LLT<Eigen::MatrixXd>(left + explained).solve(across);
  const Eigen::MatrixXd solved = Eigen::LLT<Eigen::MatrixXd>(left).solve(response.transpose());
  variances_ += response.cwiseProduct(solved.transpose()).rowwise().sum();
}

// Where branches trade length with each other, the likelihood has a straight ridge. A transform
// like the cube root bends it: a length that strays by d is off by about d^2 / (3 length).
std::vector<int> LengthInformation::entangled(double tolerance) const {
  const std::vector<double> heights = branch_heights(block_);
  std::vector<double> biases;
  for (int i = 0; i < errors_.size(); ++i) {
    const double variance = variances_[i] * square(errors_[i]);
    const double traded = std::max(0.0, variance - square(errors_[i]));
    const double length = block_.lengths[i];
    biases.push_back(traded / (3 * std::max(length, std::sqrt(variance))) /
                     std::max({heights[i], length, errors_[i]}));
  }
  if (!is_definite_) tolerance = std::min(tolerance, std::ranges::max(biases));
  std::vector<int> branches;
  for (int i = 0; i < errors_.size(); ++i) {
    if (!(biases[i] < tolerance)) branches.push_back(i);
  }
  std::ranges::stable_sort(branches, std::greater(), [&](int i) { return biases[i]; });
  return branches;
}

}  // namespace stemcrown
