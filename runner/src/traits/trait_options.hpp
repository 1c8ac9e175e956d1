#pragma once

#include "stemcrown/mcmc/settings.hpp"

namespace stemcrown {

std::vector<Option> trait_table_options();
std::vector<Option> traits_options();
std::vector<Option> trait_model_options();
std::vector<Option> regime_options();
std::vector<Option> painted_clade_options();
std::vector<Option> trait_shift_options();

}  // namespace stemcrown
