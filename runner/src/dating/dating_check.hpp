#pragma once

#include "results/inspection.hpp"

namespace stemcrown {

/// Checks the calibrations, the model and the data as `run` and `prior` would read them.
void check_dating(Inspection& found);

}  // namespace stemcrown
