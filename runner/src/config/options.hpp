#pragma once

// The keys of a config, and of those of its sections that are not components.

#include <map>

#include "stemcrown/mcmc/settings.hpp"

namespace stemcrown {

/// The version of the config and of summary.json.
inline constexpr int kFormatVersion = 1;

std::vector<Option> config_options();
std::vector<Option> calibration_options();
std::vector<Option> data_options();
std::vector<Option> hessian_options();
std::vector<Option> mcmc_options();
std::vector<Option> prior_options();
std::vector<Option> given_shift_options();

std::vector<Option> shift_test_options();
std::vector<Option> tested_clade_options();
std::vector<Option> simulate_options();
std::vector<Option> simulated_shift_options();
std::vector<Option> experiment_options();

std::vector<Option> trait_table_options();
std::vector<Option> traits_options();
std::vector<Option> trait_model_options();
std::vector<Option> regime_options();
std::vector<Option> painted_clade_options();
std::vector<Option> trait_shift_options();

/// Each of those but the top level, by the name that Option::holds uses.
std::multimap<std::string, std::vector<Option>> section_options();

}  // namespace stemcrown
