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

}  // namespace

std::vector<PeakedNode> find_peaked_nodes(const CalibratedTree& written) {
  std::vector<PeakedNode> found;
  for (const auto& joint : written.skeleton()) {
    if (joint.densities.empty() || !joint.weight || joint.weight->pieces.empty()) continue;
    if (has_valley(*joint.weight))
      found.push_back({joint.node, written.written_distribution(joint.node).value()});
  }
  return found;
}

}  // namespace stemcrown
