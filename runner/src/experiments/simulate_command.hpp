#pragma once

#include "results/command_spec.hpp"

namespace stemcrown {

CommandSpec simulate_spec();

}  // namespace stemcrown
