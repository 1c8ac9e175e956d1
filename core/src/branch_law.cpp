#include "stemcrown/core/branch_law.hpp"

#include "joint_kernel.hpp"
#include "stemcrown/core/numeric.hpp"

namespace stemcrown {
namespace {

// The mean and the sd of the log length, given the clock and the likelihood's normal form.
std::array<double, 2> length_moments(const BranchLaw& law, double duration, double parent_shift,
                                     double child_shift) {
  const double quarter = law.brownian * duration / 4;
  const double above = law.above - law.tilt_above * parent_shift;
  const double below = law.below - law.tilt_below * child_shift;
  const double mean =
      (law.to_tip ? above - quarter : (above + below) / 2) - law.noise / 2 + std::log(duration);
  const double variance = law.noise + (law.to_tip ? 2 : 1) * quarter;
  const double give = 1 / (1 + law.events * variance);
  return {(mean + variance * law.slope) * give, std::sqrt(variance * give)};
}

}  // namespace

void BranchLaw::give_way(double observed_events, double observed_sites, double duration) {
  events = observed_events;
  sites = observed_sites;
  slope = events > 0 ? events * std::log(events / sites) : 0;
  const auto [mean, sd] = length_moments(*this, duration, 0, 0);
  score = (log_length - mean) / sd;
}

double BranchLaw::log_length_at(double duration, double parent_shift, double child_shift) const {
  const auto [mean, sd] = length_moments(*this, duration, parent_shift, child_shift);
  return mean + sd * score;
}

void weigh_laws(std::span<const BranchLaw> laws, const AgePairs& pairs, double* log_weights) {
  joint_kernel().weigh_laws(laws, pairs, log_weights);
}

void weigh_count(const CountLaw& law, const AgePairs& pairs, double* log_weights) {
  joint_kernel().weigh_count(law, pairs, log_weights);
}

void weigh_dispersion(double dispersion, double nodes, const AgePairs& pairs, double* log_weights) {
  joint_kernel().weigh_dispersion(dispersion, nodes, pairs, log_weights);
}

}  // namespace stemcrown
