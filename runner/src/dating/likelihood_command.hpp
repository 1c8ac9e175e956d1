#pragma once

#include "results/command_spec.hpp"

namespace stemcrown {

CommandSpec likelihood_spec();

}  // namespace stemcrown
