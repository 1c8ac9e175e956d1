#include "stemcrown/io/output/trace_log.hpp"

#include <charconv>

#include "output/fields.hpp"

namespace stemcrown {
namespace {

/// R's read.table() acts on quotes and '#', and spreadsheets on the first character.
std::string safe_column_name(std::string_view name) {
  std::string safe = fields::replace_unsafe(name, "\"'#");
  if (safe.empty() || safe.find_first_of(" =+-@") == 0) safe.insert(safe.begin(), '_');
  return safe;
}

}  // namespace

std::string log_header(std::span<const std::string> comments,
                       std::span<const std::string> column_names) {
  std::string head;
  for (const std::string& comment : comments) {
    head += "# " + fields::replace_unsafe(comment, "", ' ') + '\n';
  }
  std::vector<std::string> columns{"Sample"};
  columns.insert(columns.end(), column_names.begin(), column_names.end());
  for (const std::string& name : fields::distinct_safe_names(columns, safe_column_name)) {
    head += name + '\t';
  }
  head.back() = '\n';
  return head;
}

void append_log_row(std::string& out, std::int64_t sample, std::span<const double> values) {
  out += std::to_string(sample);
  for (const double value : values) {
    out += '\t';
    fields::append_exact(out, value);
  }
  out += '\n';
}

std::vector<double> parse_log_row(std::string_view line) {
  std::vector<double> values;
  if (line.starts_with('#') || line.starts_with("Sample")) return values;
  for (std::size_t tab = line.find('\t'); tab != std::string_view::npos;
       tab = line.find('\t', tab + 1)) {
    std::from_chars(line.data() + tab + 1, line.data() + line.size(), values.emplace_back());
  }
  return values;
}

}  // namespace stemcrown
