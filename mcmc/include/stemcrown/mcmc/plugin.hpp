#pragma once

#include "stemcrown/core/version.hpp"
#include "stemcrown/mcmc/registry.hpp"
#include "stemcrown/mcmc/step.hpp"

/// Starts the one function of a plugin, which adds its components:
///
///     STEMCROWN_PLUGIN(registry) { registry.add({...}); }
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is the name of a parameter.
#define STEMCROWN_PLUGIN(registry)                                                   \
  extern "C" [[gnu::visibility("default")]] const char* stemcrown_plugin_version() { \
    return STEMCROWN_VERSION;                                                        \
  }                                                                                  \
  extern "C" [[gnu::visibility("default")]] void stemcrown_plugin_register(          \
      stemcrown::Registry& registry)
// NOLINTEND(bugprone-macro-parentheses)
