#pragma once

#include <memory>

#include "results/watch.hpp"
#include "stemcrown/priors/averaged_prior.hpp"

namespace stemcrown {

struct PriorAverage {
  std::unique_ptr<AveragedPrior> prior;  ///< Null if it was stopped before every node had a result.
  AveragedPrior::Accuracy accuracy{};
};

/// Visits the marginals of these nodes, while the watch shows the progress. Work that takes only a
/// moment is always finished, so that a short limit on a small tree does not lose it.
PriorAverage average_prior(const TreePriorSpec& spec, AveragedPrior::Options options,
                           std::span<const int> nodes, const AveragedPrior::Visitor& visit,
                           Watch& watch);

}  // namespace stemcrown
