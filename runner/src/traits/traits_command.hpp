#pragma once

#include "results/command_spec.hpp"

namespace stemcrown {

CommandSpec traits_spec();

}  // namespace stemcrown
