#pragma once

#include "inputs/data_input.hpp"
#include "results/summary_file.hpp"
#include "stemcrown/core/pulse.hpp"

namespace stemcrown {

inline constexpr const char* kHessianFile = "in.BV";

/// Gives each partition marked `approximate` its fit and, if one suits it, its approximation.
/// `build` makes the whole model from these partitions, as they then stand. The results do not
/// depend on the number of threads. Throws one InputError for all that cannot be fitted.
void fit_approximations(std::vector<PartitionInput>& partitions, const TreeInput& tree,
                        const ModelBuilder& build, Context& context, int threads,
                        const Pulse& pulse = {});

/// How many of a fitted partition's sites keep the exact likelihood.
double exact_sites(const PartitionInput& partition);

/// The values of a partition's model at its fit, under the keys that a config has for them.
Record fitted_model(const PartitionInput& partition);

}  // namespace stemcrown
