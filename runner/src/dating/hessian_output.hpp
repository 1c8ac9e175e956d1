#pragma once

#include "dating/analysis.hpp"
#include "results/summary_file.hpp"

namespace stemcrown {

/// Throws InputError if the in.BV that this analysis will write may not replace the one there.
void check_hessian_output(const Analysis& analysis, Config& config, const Request& request,
                          const ResultFolder& folder);

/// Writes in.BV and adds the fitted models to the summary, if any partition was fitted.
void write_approximations(const Analysis& analysis, const ResultFolder& folder,
                          SummaryFile& summary);

}  // namespace stemcrown
