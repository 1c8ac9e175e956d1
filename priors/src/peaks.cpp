#include "stemcrown/priors/peaks.hpp"

namespace stemcrown {
namespace {

bool has_valley(const LogCurve& curve) {
  constexpr double kDepth = 1;
  double peak = -kInfinity;
  double valley = kInfinity;  // The lowest value that lies well below an earlier one.
  double reached = curve.pieces.front().low;
  for (const LogCurve::Piece& piece : curve.pieces) {
    if (std::exchange(reached, piece.high) < piece.low) return true;
    for (const double x : panel::points()) {
      const double value = curve.at(piece.low + x * (piece.high - piece.low));
      if (value > valley + kDepth) return true;
      peak = std::max(peak, value);
      if (value < peak - kDepth) valley = std::min(valley, value);
    }
  }
  return false;
}

bool has_spike(const DensityPtr& density) {
  constexpr double kWidth = 1e-8;
  constexpr double kMass = 1e-3;
  std::vector<double> ages = density->landmarks();
  ages.insert(ages.end(), {density->lower(), density->upper()});
  return std::ranges::any_of(ages, [&](double age) {
    return density->cdf(age * (1 + kWidth)) - density->cdf(age * (1 - kWidth)) > kMass;
  });
}

}  // namespace

std::vector<PeakedNode> find_peaked_nodes(const CalibratedTree& written) {
  std::vector<PeakedNode> found;
  for (const auto& skeleton_node : written.skeleton()) {
    if (skeleton_node.densities.empty() || !skeleton_node.weight ||
        skeleton_node.weight->pieces.empty())
      continue;
    if (has_valley(*skeleton_node.weight) ||
        std::ranges::any_of(skeleton_node.densities, has_spike)) {
      found.push_back(
          {skeleton_node.node, written.written_distribution(skeleton_node.node).value()});
    }
  }
  return found;
}

}  // namespace stemcrown
