#include "stemcrown/likelihoods/hessian/fit.hpp"

#include "hessian/climb.hpp"
#include "stemcrown/core/error.hpp"

namespace stemcrown {
namespace {

// On either side, the nearest other peak along the line on which all lengths are scaled together.
std::vector<Eigen::VectorXd> other_scales(FitObjective& objective, const Eigen::VectorXd& point) {
  constexpr int kSteps = 12;
  constexpr double kStep = 1.25;
  std::vector<Eigen::VectorXd> peaks;
  for (const double factor : {1 / kStep, kStep}) {
    Eigen::VectorXd last = point;
    double last_value = objective.value(point);
    bool has_risen = false;
    for (int k = 0; k < kSteps; ++k) {
      Eigen::VectorXd next = last;
      next.head(objective.branch_count()) *= factor;
      next = next.cwiseMax(objective.lower()).cwiseMin(objective.upper());
      const double value = objective.value(next);
      if (has_risen && value <= last_value) break;
      has_risen = value > last_value;
      last = std::move(next);
      last_value = value;
    }
    if (has_risen) peaks.push_back(std::move(last));
  }
  return peaks;
}

// A large tree tells each site's rate so well that the likelihood has a peak for each way to shift
// the sites along the categories of rates, with all lengths scaled to make up for it.
Eigen::VectorXd find_highest_peak(FitObjective& objective, const Pulse& pulse, int& iterations) {
  constexpr double kRoughTolerance = 0.1;
  const auto climb_from = [&](const Eigen::VectorXd& start) {
    Climb climb(objective, start, pulse);
    climb.run(kRoughTolerance);
    iterations += climb.iterations();
    return climb.point();
  };
  Eigen::VectorXd best = climb_from(objective.start());
  for (bool has_moved = objective.parameters(best).category_count() > 1; has_moved;) {
    has_moved = false;
    for (const Eigen::VectorXd& start : other_scales(objective, best)) {
      Eigen::VectorXd top = climb_from(start);
      if (!(objective.value(top) > objective.value(best) + 1)) continue;
      best = std::move(top);
      has_moved = true;
      break;
    }
  }
  return best;
}

}  // namespace

PartitionFit fit_partition(const SitePatterns& patterns, const SubstitutionSpec& spec,
                           std::span<const std::string> tip_names, const std::string& place,
                           const Pulse& pulse) {
  const BlockTree tree(patterns);
  FitObjective objective(patterns, tree, spec);
  if (!std::isfinite(objective.value(objective.start()))) {
    throw InputError(place +
                     ": the sequences differ by a change whose rate is 0; correct the model");
  }
  int iterations = 0;
  Climb climb(objective, find_highest_peak(objective, pulse, iterations), pulse);
  PartitionFit fit = climb.finish(1e-4, tip_names);
  fit.iterations += iterations;
  fit.block.place = place;
  fit.degenerate = objective.is_degenerate(climb.point());
  return fit;
}

}  // namespace stemcrown
