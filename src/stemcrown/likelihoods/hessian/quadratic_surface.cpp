#include "stemcrown/likelihoods/hessian/quadratic_surface.hpp"

#include <fmt/format.h>

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <unordered_map>

#include "stemcrown/core/error.hpp"
#include "stemcrown/core/numeric.hpp"
#include "stemcrown/core/random.hpp"

namespace stemcrown {
namespace {

// baseml's lower bound on a length is 4e-6.
constexpr double kZeroLength = 5e-6;

// A tip's name, or the first and last tips of the clade below the branch.
std::string branch_name(const BranchHessian& block, int branch) {
  const int top = branch + 1;
  int first = top;
  while (block.names[first].empty() && first + 1 < static_cast<int>(block.names.size())) ++first;
  int last = top;
  while (last + 1 < static_cast<int>(block.parents.size()) && block.parents[last + 1] >= top)
    ++last;
  return first == top ? block.names[top] : block.names[first] + "+" + block.names[last];
}

std::string branch_list(const BranchHessian& block, const std::vector<int>& branches) {
  constexpr std::size_t kShown = 20;
  std::vector<std::string> names(branches.size());
  for (std::size_t i = 0; i < std::min(kShown, names.size()); ++i)
    names[i] = branch_name(block, branches[i]);
  return short_list(names, kShown);
}

}  // namespace

QuadraticSurface::QuadraticSurface(const Tree& tree, const BranchHessian& block,
                                   std::span<const int> tip_of_node, int states)
    : tree_(tree), saturation_((states - 1.0) / states) {
  match_branches(block, tip_of_node);
  expand(block);
  make_concave(block);
}

double QuadraticSurface::transform(double length) const {
  return 2 * std::asin(std::sqrt(-saturation_ * std::expm1(-length / saturation_)));
}

void QuadraticSurface::match_branches(const BranchHessian& block,
                                      std::span<const int> tip_of_node) {
  // A set of tips is known by the exclusive or of their random keys; a split, by its lesser side.
  Rng rng = make_rng(0);
  std::vector<std::uint64_t> in_tree(tree_.node_count());
  std::vector<std::uint64_t> in_block(block.parents.size());
  for (std::size_t v = in_block.size(); v-- > 1;) {
    if (tip_of_node[v] >= 0) in_block[v] = in_tree[tip_of_node[v]] = rng();
    in_block[block.parents[v]] ^= in_block[v];
  }
  const auto split = [all = in_block[0]](std::uint64_t side) { return std::min(side, side ^ all); };
  std::unordered_map<std::uint64_t, int> branches;
  for (std::size_t v = 1; v < in_block.size(); ++v)
    branches[split(in_block[v])] = static_cast<int>(v) - 1;

  branch_of_.assign(tree_.node_count(), -1);
  has_data_.resize(tree_.node_count());
  std::vector<bool> matched(block.lengths.size());
  for (int v = 0; v <= tree_.root(); ++v) {
    if (!tree_.is_tip(v)) in_tree[v] = in_tree[tree_.left(v)] ^ in_tree[tree_.right(v)];
    has_data_[v] = in_tree[v] != 0;
    if (const auto found = branches.find(split(in_tree[v])); found != branches.end()) {
      branch_of_[v] = found->second;
      matched[found->second] = true;
    }
  }
  std::vector<int> missing;
  for (std::size_t i = 0; i < matched.size(); ++i) {
    if (!matched[i]) missing.push_back(static_cast<int>(i));
  }
  if (missing.empty()) return;
  throw InputError(fmt::format(
      "{}: its tree differs from the one being dated, which lacks the branches above {}; make the "
      "Hessian on the same topology",
      block.place, branch_list(block, missing)));
}

void QuadraticSurface::expand(const BranchHessian& block) {
  // Here the transform is flat to within rounding, and its inverse has no derivative.
  constexpr double kSaturatedLength = 20;
  const std::size_t count = block.lengths.size();
  std::vector<double> first(count);  // The derivatives of the length in the transformed length.
  std::vector<double> second(count);
  std::vector<int> zero;
  std::vector<int> saturated;
  for (std::size_t i = 0; i < count; ++i) {
    const double length = block.lengths[i];
    if (length < kZeroLength) zero.push_back(static_cast<int>(i));
    if (length > kSaturatedLength) saturated.push_back(static_cast<int>(i));
    centre_.push_back(transform(length));
    const double stretch = std::exp(length / saturation_) / 2;
    first[i] = std::sin(centre_[i]) * stretch;
    second[i] = std::cos(centre_[i]) * stretch + square(first[i]) / saturation_;
    slope_.push_back(block.gradient[i] * first[i]);
  }
  if (!saturated.empty()) {
    throw InputError(fmt::format(
        "{}: the branches above {} are over {} substitutions per site, where the approximation "
        "fails; remove those sequences or use the exact likelihood",
        block.place, branch_list(block, saturated), kSaturatedLength));
  }
  if (!zero.empty()) {
    notes_.push_back(fmt::format("{}: the best length is 0 for the branches above {}", block.place,
                                 branch_list(block, zero)));
  }
  curvature_.resize(count * count);
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < count; ++j) {
      curvature_[i * count + j] =
          (block.hessian[i * count + j] + block.hessian[j * count + i]) / 2 * first[i] * first[j];
    }
    curvature_[i * count + i] += block.gradient[i] * second[i];
  }
}

// Along a direction of positive curvature the quadratic would climb far above the maximum, and
// the chain would follow. Such a curvature is given the opposite sign; all others stay as they are.
void QuadraticSurface::make_concave(const BranchHessian& block) {
  Eigen::Map<Eigen::MatrixXd> curvature(curvature_.data(), size(), size());
  if (!curvature.allFinite() || !Eigen::VectorXd::Map(slope_.data(), size()).allFinite()) {
    throw InputError(block.place +
                     ": its derivatives are too large to be real; make the file again");
  }
  const Eigen::VectorXd scale =
      curvature.diagonal().unaryExpr([](double x) { return x == 0 ? 1 : std::sqrt(std::abs(x)); });
  const Eigen::MatrixXd information = -(curvature.array() / (scale * scale.transpose()).array());
  if (information.llt().info() == Eigen::Success) return;

  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> eigen(information);
  Eigen::VectorXd change = Eigen::VectorXd::Zero(size());
  for (int k = 0; k < size() && eigen.eigenvalues()[k] < 0; ++k) {
    const Eigen::VectorXd direction = eigen.eigenvectors().col(k);
    const Eigen::VectorXd scaled = direction.cwiseProduct(scale);
    curvature += 2 * eigen.eigenvalues()[k] * scaled * scaled.transpose();
    change -= eigen.eigenvalues()[k] * direction.cwiseAbs2();
  }
  constexpr double kRounding = 1e-12;
  if (change.maxCoeff() < kRounding) return;
  std::vector<int> affected;
  for (int i = 0; i < size(); ++i) {
    if (change[i] >= change.maxCoeff() / 10) affected.push_back(i);
  }
  warnings_.push_back(fmt::format(
      "{}: the Hessian is not negative definite at the branches above {}. Its upward curvature was "
      "turned downward, so those lengths are less reliable; the exact likelihood has no such fault",
      block.place, branch_list(block, affected)));
}

}  // namespace stemcrown
