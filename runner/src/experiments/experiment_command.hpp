#pragma once

#include "results/command_spec.hpp"

namespace stemcrown {

CommandSpec experiment_spec();

}  // namespace stemcrown
