#include "stemcrown/likelihoods/hessian/quadratic_surface.hpp"

#include <fmt/format.h>

#include <Eigen/Eigenvalues>
#include <unordered_map>

#include "hessian/cholesky.hpp"
#include "hessian/length_information.hpp"
#include "stemcrown/core/error.hpp"
#include "stemcrown/core/numeric.hpp"
#include "stemcrown/core/random.hpp"
#include "stemcrown/core/root_branch.hpp"
#include "stemcrown/likelihoods/vector_math.hpp"

namespace stemcrown {
namespace {

// baseml's lower bound on a length is 4e-6.
constexpr double kZeroLength = 5e-6;

std::string branch_list(const BranchHessian& block, const std::vector<int>& branches) {
  constexpr std::size_t kShown = 20;
  std::vector<std::string> names(branches.size());
  for (std::size_t i = 0; i < std::min(kShown, names.size()); ++i)
    names[i] = branch_name(block, branches[i]);
  return short_list(names, kShown);
}

bool is_pressed_to_zero(const BranchHessian& block, int branch) {
  return block.lengths[branch] < kZeroLength && block.gradient[branch] < 0;
}

// The arcsine is infinitely steep at length 0, so there it would hide the Hessian. A length that is
// within a standard error of 0 is therefore padded to that distance from it. MCMCtree pads only
// for the log, and only lengths that are as good as 0.
double padding_of(const BranchHessian& block, std::size_t branch, LengthTransform transform) {
  if (transform == LengthTransform::kLog) return block.lengths[branch] < 1e-5 ? 0.1 : 0;
  if (transform != LengthTransform::kPadded) return 0;
  constexpr double kLongestPadded = 0.1;
  const double error = 1 / std::sqrt(std::abs(block.hessian[branch * (block.lengths.size() + 1)]));
  return std::max(0.0, std::min(error, kLongestPadded) - block.lengths[branch]);
}

std::vector<int> leading_branches(const Eigen::VectorXd& shares) {
  const double least = shares.maxCoeff() / 10;
  std::vector<int> branches;
  for (int i = 0; i < shares.size(); ++i) {
    if (shares[i] >= least) branches.push_back(i);
  }
  return branches;
}

}  // namespace

std::string branch_name(const BranchHessian& block, int branch) {
  const int top = branch + 1;
  int first = top;
  while (block.names[first].empty() && first + 1 < static_cast<int>(block.names.size())) ++first;
  int last = top;
  while (last + 1 < static_cast<int>(block.parents.size()) && block.parents[last + 1] >= top)
    ++last;
  return first == top ? block.names[top] : block.names[first] + "+" + block.names[last];
}

QuadraticSurface::QuadraticSurface(const Tree& tree, const BranchHessian& block,
                                   std::span<const int> tip_of_node, int states,
                                   LengthTransform transform)
    : tree_(tree), saturation_((states - 1.0) / states), transform_(transform) {
  match_branches(block, tip_of_node);
  check_lengths(block);
  expand(block, block.gradient);
  std::vector<int> convex = make_concave();
  if (const std::vector<int> rising = find_rising(block); !rising.empty()) {
    warnings_.push_back(fmt::format(
        "{}: by its gradient, the branches above {} are not at their best lengths. They were taken "
        "to be, so they are less reliable; make the file again, or use \"approximate\": true",
        block.place, branch_list(block, rising)));
    std::vector<double> gradient(size());
    for (int i = 0; i < size(); ++i)
      gradient[i] = is_pressed_to_zero(block, i) ? block.gradient[i] : 0;
    expand(block, gradient);
    convex = make_concave();
  }
  constexpr double kNotableBias = 0.03;
  if (const auto poor = LengthInformation(block).entangled(kNotableBias); !poor.empty()) {
    warnings_.push_back(fmt::format(
        "{}: the data say too little about the branches above {} for a plain quadratic, so dates "
        "near them may be far off; date the alignment itself, exactly or with the checked "
        "approximation",
        block.place, branch_list(block, poor)));
  }
  if (convex.empty()) return;
  warnings_.push_back(fmt::format(
      "{}: the Hessian is not negative definite at the branches above {}. Its upward curvature was "
      "turned downward, so those lengths are less reliable; the exact likelihood has no such fault",
      block.place, branch_list(block, convex)));
}

QuadraticSurface::QuadraticSurface(const Tree& tree, const BranchHessian& block,
                                   std::span<const int> tip_of_node, Shaped shaped)
    : tree_(tree),
      shapes_(std::move(shaped.shapes)),
      slope_(std::move(shaped.slope)),
      curvature_(std::move(shaped.curvature)) {
  match_branches(block, tip_of_node);
}

double QuadraticSurface::steepness(int branch, double length) const {
  if (!shapes_.empty()) return shapes_[branch].locate(length).second;
  if (!is_arcsine()) return 1 / inverse_derivatives(length + padding_[branch]).first;
  double angle = length + padding_[branch];
  double slope = 0;
  vector_math::arcsine({&angle, 1}, saturation_, &angle, &slope);
  return slope;
}

void QuadraticSurface::locate(std::span<const double> totals, std::vector<double>& offsets,
                              std::vector<double>& steepnesses) const {
  offsets.resize(size());
  steepnesses.resize(size());
  if (!shapes_.empty()) {
    for (int i = 0; i < size(); ++i)
      std::tie(offsets[i], steepnesses[i]) = shapes_[i].locate(totals[i]);
    return;
  }
  if (!is_arcsine()) {
    for (int i = 0; i < size(); ++i) {
      offsets[i] = offset(i, totals[i]);
      steepnesses[i] = steepness(i, totals[i]);
    }
    return;
  }
  for (int i = 0; i < size(); ++i) offsets[i] = totals[i] + padding_[i];
  vector_math::arcsine(offsets, saturation_, offsets.data(), steepnesses.data());
  for (int i = 0; i < size(); ++i) offsets[i] -= centre_[i];
}

void QuadraticSurface::add_up(std::span<const double> lengths, std::vector<double>& totals) const {
  totals.assign(size(), 0);
  for (int v = 0; v < tree_.root(); ++v) {
    if (branch_of_[v] >= 0 && !repeats_root_branch(tree_, v)) totals[branch_of_[v]] += lengths[v];
  }
}

std::vector<double> QuadraticSurface::tilt(std::span<const double> totals,
                                           std::span<const double> gradient) {
  Eigen::VectorXd offsets(size());
  for (int i = 0; i < size(); ++i) offsets[i] = offset(i, totals[i]);
  std::vector<double> moves(size());
  for (int i = 0; i < size(); ++i) {
    const double rise = steepness(i, totals[i]);
    if (!(rise > 0)) continue;
    const double slope =
        gradient[i] / rise - Eigen::VectorXd::Map(curvature_row(i), size()).dot(offsets);
    moves[i] = (slope_[i] - slope) / curvature_row(i)[i] / rise;
    slope_[i] = slope;
  }
  return moves;
}

double QuadraticSurface::transform(double length) const {
  if (is_arcsine())
    return 2 * std::asin(std::sqrt(-saturation_ * std::expm1(-length / saturation_)));
  if (transform_ == LengthTransform::kSqrt) return std::sqrt(length);
  if (transform_ == LengthTransform::kNone) return length;
  return std::log(std::max(length, std::numeric_limits<double>::min()));
}

std::pair<double, double> QuadraticSurface::inverse_derivatives(double length) const {
  if (transform_ == LengthTransform::kSqrt) return {2 * std::sqrt(length), 2};
  if (transform_ == LengthTransform::kLog) return {length, length};
  if (transform_ == LengthTransform::kNone) return {1, 0};
  const double angle = transform(length);
  const double stretch = std::exp(length / saturation_) / 2;
  const double first = std::sin(angle) * stretch;
  return {first, std::cos(angle) * stretch + square(first) / saturation_};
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

void QuadraticSurface::check_lengths(const BranchHessian& block) {
  // Beyond this the transform has nearly reached its limit, so it distorts the likelihood.
  constexpr double kLongLength = 2;
  // Here it is flat to within rounding, and its inverse has no derivative.
  constexpr double kSaturatedLength = 20;
  const auto between = [&](double low, double high) {
    std::vector<int> branches;
    for (std::size_t i = 0; i < block.lengths.size(); ++i) {
      if (low <= block.lengths[i] && block.lengths[i] < high)
        branches.push_back(static_cast<int>(i));
    }
    return branches;
  };
  if (const auto saturated = between(kSaturatedLength, kInfinity); !saturated.empty()) {
    throw InputError(fmt::format(
        "{}: the branches above {} are over {} substitutions per site, where the approximation "
        "fails; remove those sequences or use the exact likelihood",
        block.place, branch_list(block, saturated), kSaturatedLength));
  }
  if (const auto far = between(kLongLength, kSaturatedLength); !far.empty()) {
    warnings_.push_back(fmt::format(
        "{}: the branches above {} are over {} substitutions per site, where the approximation is "
        "poor; check the dates with the exact likelihood",
        block.place, branch_list(block, far), kLongLength));
  }
  if (const auto zero = between(0, kZeroLength); !zero.empty()) {
    notes_.push_back(fmt::format("{}: the best length is 0 for the branches above {}", block.place,
                                 branch_list(block, zero)));
  }
}

void QuadraticSurface::expand(const BranchHessian& block, std::span<const double> gradient) {
  const std::size_t count = block.lengths.size();
  std::vector<double> first(count);  // The derivatives of the length in the transformed length.
  std::vector<double> second(count);
  for (std::vector<double>* values : {&padding_, &centre_, &slope_}) values->resize(count);
  for (std::size_t i = 0; i < count; ++i) {
    padding_[i] = padding_of(block, i, transform_);
    const double length = block.lengths[i] + padding_[i];
    centre_[i] = transform(length);
    std::tie(first[i], second[i]) = inverse_derivatives(length);
    slope_[i] = gradient[i] * first[i];
  }
  curvature_.resize(count * count);
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < count; ++j) {
      curvature_[i * count + j] =
          (block.hessian[i * count + j] + block.hessian[j * count + i]) / 2 * first[i] * first[j];
    }
    curvature_[i * count + i] += gradient[i] * second[i];
  }
  const auto is_real = [](double value) { return std::abs(value) < 1e100; };
  if (!std::ranges::all_of(curvature_, is_real) || !std::ranges::all_of(slope_, is_real)) {
    throw InputError(block.place +
                     ": its derivatives are too large to be real; make the file again");
  }
}

// Along a direction of positive curvature the quadratic would climb far above the maximum, and
// the chain would follow. Such a curvature is given the opposite sign; all others stay as they are.
// Returns the branches that change most.
std::vector<int> QuadraticSurface::make_concave() {
  Eigen::Map<Eigen::MatrixXd> curvature(curvature_.data(), size(), size());
  // A branch with next to no curvature must not be magnified until it swamps the others.
  const Eigen::VectorXd scale = curvature.diagonal().cwiseAbs().cwiseMax(1).cwiseSqrt();
  const Eigen::MatrixXd information = -(curvature.array() / (scale * scale.transpose()).array());
  if (Cholesky(information).exists()) return {};

  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> eigen(information);
  Eigen::VectorXd change = Eigen::VectorXd::Zero(size());
  for (int k = 0; k < size() && eigen.eigenvalues()[k] < 0; ++k) {
    const Eigen::VectorXd direction = eigen.eigenvectors().col(k);
    const Eigen::VectorXd scaled = direction.cwiseProduct(scale);
    curvature += 2 * eigen.eigenvalues()[k] * scaled * scaled.transpose();
    change -= eigen.eigenvalues()[k] * direction.cwiseAbs2();
  }
  constexpr double kRounding = 1e-4;  // baseml prints four digits.
  return change.maxCoeff() < kRounding ? std::vector<int>{} : leading_branches(change);
}

// A concave surface still climbs where it has a slope and little curvature. Returns the branches
// most to blame if its top may be far above the stated one. A slope towards length 0 has no room.
std::vector<int> QuadraticSurface::find_rising(const BranchHessian& block) const {
  constexpr double kMostRise = 2;
  constexpr double kLeastCurvature = 1e-3;  // Negligible over the transform's whole range.
  constexpr double kRounding = 1e-12;
  Eigen::VectorXd slope(size());
  for (int i = 0; i < size(); ++i) slope[i] = is_pressed_to_zero(block, i) ? 0 : slope_[i];
  Eigen::MatrixXd information = -Eigen::MatrixXd::Map(curvature_.data(), size(), size());
  information.diagonal().array() += kLeastCurvature + kRounding * information.diagonal().maxCoeff();
  const Cholesky factor(std::move(information));
  if (!factor.exists()) return leading_branches(slope.cwiseAbs());
  const Eigen::VectorXd rises = factor.solve(slope).cwiseProduct(slope) / 2;
  return rises.sum() <= kMostRise ? std::vector<int>{} : leading_branches(rises);
}

}  // namespace stemcrown
