#pragma once

#include "stemcrown/mcmc/settings.hpp"

namespace stemcrown {

/// Parses JSON with comments. Keys lose their case, and a repeated key is an error instead of
/// replacing the first in silence. Throws InputError, which names `source`.
Json parse_config(const std::string& text, const std::string& source);

}  // namespace stemcrown
