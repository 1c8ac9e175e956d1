#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "stemcrown/io/output/output_file.hpp"

namespace stemcrown {

/// A table of samples for Tracer, which needs the sample numbers to be evenly spaced.
class TraceLog {
 public:
  /// Writes the comments and the header: `Sample`, then `column_names`. Characters that a reader
  /// would take for a separator, a quote, a comment or a formula become or gain an underscore,
  /// and a name that is then repeated gains a number.
  TraceLog(const std::filesystem::path& path, std::span<const std::string> comments,
           std::span<const std::string> column_names);

  /// Adds one line to `out`, with one value per column name. The values read back exactly.
  static void format_row(std::string& out, std::int64_t sample, std::span<const double> values);

  /// Writes whole rows from format_row().
  void append(std::string_view rows) { file_.append(rows); }
  void close() { file_.close(); }

 private:
  OutputFile file_;
};

}  // namespace stemcrown
