#pragma once

// From each released format of checkpoints to the next.

#include "stemcrown/mcmc/sampler.hpp"

namespace stemcrown {

/// Among the defaults of an experiment, this starts the pointers that hold for all its settings.
inline constexpr const char* kEverySetting = "/experiment/settings/all";

/// Adds the release and the defaults to a checkpoint's content.
void migrate_inputs_of_format1(Json& content);
/// Names the variables in the state of a `run`, and parts the chains' marks from their windows.
void migrate_chains_of_format1(Json& state, const ModelBuilder& build);

}  // namespace stemcrown
