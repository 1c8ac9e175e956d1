#pragma once

#include "results/command_spec.hpp"

namespace stemcrown {

CommandSpec prior_spec();

}  // namespace stemcrown
