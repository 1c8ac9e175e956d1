#pragma once

#include "results/command_spec.hpp"

namespace stemcrown {

CommandSpec shifts_spec();

}  // namespace stemcrown
