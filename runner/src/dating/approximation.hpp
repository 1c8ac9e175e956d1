#pragma once

#include "results/results.hpp"

namespace stemcrown {

/// Throws InputError if the in.BV that this analysis will write may not replace the one there.
void check_hessian_output(const Analysis& analysis, Config& config, const Request& request,
                          const ResultFolder& folder);

/// Gives each partition marked `approximate` its fit and, if one suits it, its approximation.
/// `build` makes the whole model from these partitions, as they then stand. The results do not
/// depend on the number of threads. Throws one InputError for all that cannot be fitted.
void fit_approximations(std::vector<PartitionInput>& partitions, const TreeInput& tree,
                        const ModelBuilder& build, Context& context, int threads);

/// Writes in.BV and adds the fitted models to the summary, if any partition was fitted.
void write_approximations(const Analysis& analysis, const ResultFolder& folder,
                          SummaryFile& summary);

}  // namespace stemcrown
