#include "stemcrown/likelihoods/hessian/branch_shape.hpp"

#include <cassert>

#include "stemcrown/core/numeric.hpp"

namespace stemcrown {
namespace {

constexpr double kKnotSpacing = 0.5;  // In the log of the length.
constexpr int kKnotsBelowBest = 14;

// The knot at the best length, or as near to 0 as makes no difference.
double central_knot(double best, double error) { return std::max(best, error / 100); }

}  // namespace

std::vector<double> BranchShape::knots(double best, double error) {
  constexpr double kSaturated = 100;
  std::vector<double> lengths;
  for (int k = -kKnotsBelowBest; k <= 2 || lengths.back() < kSaturated; ++k)
    lengths.push_back(central_knot(best, error) * std::exp(k * kKnotSpacing));
  return lengths;
}

BranchShape::BranchShape(double best, double error, double slope, std::span<const double> changes) {
  const std::vector<double> lengths = knots(best, error);
  assert(lengths.size() == changes.size());
  first_log_ = std::log(lengths[0]);
  for (std::size_t k = 0; k < lengths.size(); ++k) {
    const double distance = slope + std::sqrt(square(slope) - 2 * std::min(changes[k], 0.0));
    knots_.push_back({lengths[k] < best ? -distance : distance, 0});
  }
  // Far out, the likelihood of a saturated branch may rise again.
  for (std::size_t k = kKnotsBelowBest + 1; k < knots_.size(); ++k)
    knots_[k].offset = std::max(knots_[k].offset, knots_[k - 1].offset);
  for (std::size_t k = kKnotsBelowBest; k-- > 0;)
    knots_[k].offset = std::min(knots_[k].offset, knots_[k + 1].offset);
  // The harmonic mean keeps the cubics from overshooting (Fritsch and Butland 1984).
  for (std::size_t k = 1; k + 1 < knots_.size(); ++k) {
    const double before = knots_[k].offset - knots_[k - 1].offset;
    const double after = knots_[k + 1].offset - knots_[k].offset;
    knots_[k].rise = before * after > 0 ? 2 * before * after / (before + after) : 0;
  }
  knots_[0].rise = knots_[1].offset - knots_[0].offset;
}

std::pair<double, double> BranchShape::locate(double length) const {
  const Knot found = interpolate(length);
  return {found.offset, found.rise / (kKnotSpacing * length)};
}

BranchShape::Knot BranchShape::interpolate(double length) const {
  constexpr double kShortest = 1e-300;
  const double place = (std::log(std::max(length, kShortest)) - first_log_) / kKnotSpacing;
  if (place <= 0) return {knots_[0].offset + place * knots_[0].rise, knots_[0].rise};
  if (!(place < static_cast<double>(knots_.size() - 1))) return {knots_.back().offset, 0};
  const auto k = static_cast<std::size_t>(place);
  const double t = place - static_cast<double>(k);
  const Knot& low = knots_[k];
  const Knot& high = knots_[k + 1];
  const double gap = high.offset - low.offset;
  const double cubic = low.rise + high.rise - 2 * gap;
  const double quadratic = gap - low.rise - cubic;
  return {low.offset + t * (low.rise + t * (quadratic + t * cubic)),
          low.rise + t * (2 * quadratic + 3 * t * cubic)};
}

}  // namespace stemcrown
