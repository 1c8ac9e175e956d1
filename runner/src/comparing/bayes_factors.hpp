#pragma once

#include <span>

#include "comparing/findings.hpp"
#include "comparing/finished_run.hpp"

namespace stemcrown {

/// How the data weigh one run's model against the best of those with the same data.
struct BayesFactor {
  int against = -1;  ///< That run, which may be itself; or -1 if there is no Bayes factor.
  double log_factor = 0;
  double error = 0;
  std::string why_none{};
};

/// One for each run.
std::vector<BayesFactor> find_bayes_factors(std::span<const FinishedRun> runs);

/// The list of the runs, with their Bayes factors.
void add_runs(Findings& findings, std::span<const FinishedRun> runs);

}  // namespace stemcrown
