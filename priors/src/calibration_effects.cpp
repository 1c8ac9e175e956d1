#include "stemcrown/priors/calibration_effects.hpp"

#include <set>

namespace stemcrown {

CalibrationEffect::CalibrationEffect(const CalibratedTree& tree, int v, AgeDistribution prior)
    : node(v), written(tree.written_distribution(v)), effective(std::move(prior)) {
  for (const Calibration& c : tree.calibrations()) {
    if (c.node == v) description += (description.empty() ? "" : " and ") + c.describe();
  }
  if (!written || written->fixed_age()) return;
  outside = effective.cdf(written->quantile(0.025)) + 1 - effective.cdf(written->quantile(0.975));
  distance = cdf_distance(*written, effective);
}

int CalibrationEffect::direction() const {
  if (outside <= kTooMuchOutside) return 0;
  const double younger = effective.cdf(written->quantile(0.025)) / outside;
  return static_cast<int>(younger < 0.25) - static_cast<int>(younger > 0.75);
}

double CalibrationEffect::share_beyond(const AgeDistribution& prior) const {
  if (direction() == 0) return 0;
  return direction() < 0 ? prior.cdf(written->quantile(0.025))
                         : 1 - prior.cdf(written->quantile(0.975));
}

std::vector<int> calibrated_nodes(const CalibratedTree& tree) {
  std::set<int> nodes;
  for (const Calibration& c : tree.calibrations()) nodes.insert(c.node);
  return {nodes.begin(), nodes.end()};
}

CalibratedTree on_a_tree_of_their_own(std::vector<Calibration> calibrations, double time_scale) {
  const Tree pair(std::array{2, 2, kNoNode});
  for (Calibration& c : calibrations) c.node = pair.root();
  return {pair, std::move(calibrations), kFlatOrigin, time_scale};
}

}  // namespace stemcrown
