#pragma once

#include "config/config.hpp"

namespace stemcrown {

/// The keys that several commands read: the tree, its calibrations and prior, and the data.
ConfigKeys input_keys();

std::vector<Option> data_options();
std::vector<Option> hessian_options();
std::vector<Option> length_options();
std::vector<Option> given_shift_options();

}  // namespace stemcrown
