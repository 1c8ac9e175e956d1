#pragma once

#include <filesystem>

#include "stemcrown/mcmc/registry.hpp"

namespace stemcrown {

/// Adds the components of a shared library, which then stays loaded. Throws InputError if it is no
/// plugin for this release.
void load_plugin(const std::filesystem::path& path, Registry& registry);

}  // namespace stemcrown
