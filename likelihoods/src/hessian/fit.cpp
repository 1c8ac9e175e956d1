#include "stemcrown/likelihoods/hessian/fit.hpp"

#include "hessian/climb.hpp"
#include "stemcrown/core/error.hpp"

namespace stemcrown {

PartitionFit fit_partition(const SitePatterns& patterns, const SubstitutionSpec& spec,
                           std::span<const std::string> tip_names, const std::string& place,
                           const Pulse& pulse) {
  const BlockTree tree(patterns);
  FitObjective objective(patterns, tree, spec);
  if (!std::isfinite(objective.value(objective.start()))) {
    throw InputError(place +
                     ": the sequences differ by a change whose rate is 0; correct the model");
  }
  Climb climb(objective, objective.start(), pulse);
  PartitionFit fit = climb.finish(1e-4, tip_names);
  fit.block.place = place;
  fit.degenerate = objective.is_degenerate(climb.point());
  return fit;
}

}  // namespace stemcrown
