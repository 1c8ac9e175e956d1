#pragma once

#include <memory>

#include "dating/stage_watch.hpp"
#include "stemcrown/priors/averaged_prior.hpp"

namespace stemcrown {

struct PriorAverage {
  std::unique_ptr<AveragedPrior> prior;  ///< Null if it was stopped before every node had a result.
  AveragedPrior::Accuracy accuracy{};
};

/// Visits the marginals of these nodes, while the watch shows the progress.
PriorAverage average_prior(const TreePriorSpec& spec, AveragedPrior::Options options,
                           std::span<const int> nodes, const AveragedPrior::Visitor& visit,
                           StageWatch& watch);

}  // namespace stemcrown
