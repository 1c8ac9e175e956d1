#pragma once

#include <vector>

#include "stemcrown/core/pulse.hpp"
#include "stemcrown/mcmc/sampler.hpp"

namespace stemcrown {

/// A short chain that finds roughly where the posterior's branch lengths lie. Its seed is fixed, so
/// what is built on it is the same in every run of a config.
class PilotChain {
 public:
  /// Each partition's mean lengths, as a BranchLikelihood takes them. A later call runs longer, and
  /// goes on from the same state if the model still has the same variables.
  std::vector<std::vector<double>> mean_lengths(const ModelBuilder& build, int threads,
                                                const Pulse& pulse);

 private:
  std::vector<double> state_;
};

}  // namespace stemcrown
