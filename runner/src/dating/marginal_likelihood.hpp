#pragma once

#include "dating/paths_to_prior.hpp"
#include "results/job.hpp"

namespace stemcrown {

struct MarginalOutcome {
  bool is_reached;
  std::string text;  ///< For people; empty if there is no estimate.
};

/// Adds the estimate to the job's summary, and warns if it stopped short. It has a checkpoint of
/// its own in the folder, which must be open.
MarginalOutcome estimate_marginal_likelihood(PathsToPrior& paths, double target_error,
                                             SamplerOptions options, Job& job);

}  // namespace stemcrown
