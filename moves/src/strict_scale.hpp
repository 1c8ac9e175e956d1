#pragma once

#include "stemcrown/moves/common.hpp"

namespace stemcrown::moves {

/// The move clock_scale, for a clock that holds no lengths. Null if its rate is fixed.
std::unique_ptr<Move> strict_scale(const DatingModel& dating);

}  // namespace stemcrown::moves
