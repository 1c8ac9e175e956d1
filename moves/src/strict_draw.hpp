#pragma once

#include "stemcrown/moves/common.hpp"

namespace stemcrown::moves {

/// The joint draw under a strict clock. Null unless that has data, on a fixed topology.
std::unique_ptr<Move> strict_draw(Model& model);

}  // namespace stemcrown::moves
