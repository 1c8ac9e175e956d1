#pragma once

#include <optional>
#include <string_view>

namespace stemcrown {

/// The years in a unit such as "Ma", "100 Myr", "ka BP" or "millions of years ago"; nothing for any
/// other text.
std::optional<double> years_in(std::string_view unit);

}  // namespace stemcrown
