#pragma once

#include "config/config.hpp"

namespace stemcrown {

/// Each reads all that its command reads, computes nothing, and throws InputError as it would.
void check_shifts(Config& config);
void check_traits(Config& config);
void check_simulation(Config& config);
void check_experiment(Config& config);

}  // namespace stemcrown
