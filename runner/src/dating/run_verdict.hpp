#pragma once

#include "results/summary_file.hpp"

namespace stemcrown {

/// Whether a run has converged and, if not, why and what to do.
std::string verdict_text(const SamplerResult& result, const SamplerOptions& options);

/// Adds the posterior's peaks to the summary and warns of them, if it has several that matter.
void report_peaks(const SamplerResult& result, SummaryFile& file, Listener& listener);

}  // namespace stemcrown
