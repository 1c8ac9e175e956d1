#include "variance_kernels.hpp"

#include "stemcrown/priors/mixed_clock.hpp"

namespace stemcrown::moves {
namespace {

auto perturb(const Parameter& parameter, int part) {
  return [&parameter, part](Step& step, double jump) {
    return parameter.perturb(step.state(), part, jump, step.rng());
  };
}

}  // namespace

std::vector<VarianceKernel> variance_kernels(const RelaxedClock& clock) {
  const std::array all{0, clock.group_count()};
  std::vector<VarianceKernel> kernels;
  const auto* mixed = dynamic_cast<const MixedClock*>(&clock);
  if (mixed != nullptr && mixed->has_free_variances()) {
    // The data speak of the noise and of the Brownian variance nearly independently.
    kernels.push_back({all, [mixed](Step& step, double jump) {
                         return mixed->scale_variances(step.state(), jump, 0);
                       }});
    kernels.push_back({all, [mixed](Step& step, double jump) {
                         return mixed->scale_variances(step.state(), 0, jump);
                       }});
    if (clock.group_count() == 1) return kernels;
  } else if (mixed != nullptr && mixed->autocorrelation().can_move()) {
    kernels.push_back({all, perturb(mixed->autocorrelation(), 0)});
  }
  add_group_kernels(clock.variance(), kernels);
  return kernels;
}

void add_group_kernels(const Parameter& parameter, std::vector<VarianceKernel>& kernels) {
  for (int g = 0; g < parameter.size() && parameter.can_move(); ++g) {
    // If the mean is fixed, another group makes up for the step.
    kernels.push_back(
        {parameter.spec().is_free() ? std::array{g, g + 1} : std::array{0, parameter.size()},
         perturb(parameter, g)});
  }
}

}  // namespace stemcrown::moves
