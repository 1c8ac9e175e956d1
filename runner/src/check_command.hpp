#pragma once

#include "results/command_spec.hpp"

namespace stemcrown {

CommandSpec check_spec();

}  // namespace stemcrown
