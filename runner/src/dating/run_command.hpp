#pragma once

#include "results/command_spec.hpp"

namespace stemcrown {

CommandSpec run_spec();

}  // namespace stemcrown
