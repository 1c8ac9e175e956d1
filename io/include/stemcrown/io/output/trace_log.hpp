#pragma once

// A table of samples for Tracer, which needs the sample numbers to be evenly spaced.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace stemcrown {

/// The comments and the header: `Sample`, then `column_names`. Characters that a reader would take
/// for a separator, a quote, a comment or a formula become or gain an underscore, and a name that
/// is then repeated gains a number.
std::string log_header(std::span<const std::string> comments,
                       std::span<const std::string> column_names);

/// Adds one line to `out`, with one value per column name. The values read back exactly.
void append_log_row(std::string& out, std::int64_t sample, std::span<const double> values);

/// The values of such a line; none for a comment or the header.
std::vector<double> parse_log_row(std::string_view line);

}  // namespace stemcrown
