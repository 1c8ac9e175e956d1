#include "comparing/run_differences.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

namespace stemcrown {
namespace {

// The keys that bear on the ages, with those of the clock and the tree prior one by one.
std::map<std::string, Json> dating_settings(const Json& config) {
  std::map<std::string, Json> settings;
  for (const char* key : {"tree", "tree_index", "outgroup", "topology", "time_unit", "calibrations",
                          "leave_out", "tip_ages", "constraints", "age_scale", "data", "factors"}) {
    if (config.contains(key)) settings[key] = config[key];
  }
  for (const char* key : {"clock", "tree_prior"}) {
    if (!config.contains(key)) continue;
    for (const auto& item : config[key].items())
      settings[fmt::format("{}.{}", key, item.key())] = item.value();
  }
  return settings;
}

std::string plain_words(const Json& value) {
  if (value.is_number()) return fmt::format("{:.4g}", value.get<double>());
  if (!value.is_string()) return dump_json(value);
  const auto text = value.get<std::string>();
  return text.starts_with('/') ? text.substr(text.rfind('/') + 1) : text;
}

// Empty if it is too long for a cell.
std::string setting_words(const Json& value) {
  constexpr std::size_t kLongest = 60;
  if (value.is_null()) return "-";
  std::string words = plain_words(value);
  if (value.is_object() && value.contains("type")) {
    std::vector<std::string> parts;
    for (const auto& item : value.items()) {
      if (item.key() != "type" && (item.key() != "offset" || item.value() != 0))
        parts.push_back(item.key() + ' ' + plain_words(item.value()));
    }
    words = fmt::format("{} ({})", plain_words(value["type"]), fmt::join(parts, ", "));
  }
  return words.size() > kLongest ? "" : words;
}

}  // namespace

void add_run_differences(Findings& findings, std::span<const FinishedRun> runs) {
  std::map<std::string, std::vector<Json>> values;
  std::vector<report::Page::Row> rows{{"Setting"}};
  for (std::size_t i = 0; i < runs.size(); ++i) {
    rows[0].push_back(runs[i].name);
    for (auto& [key, value] : dating_settings(runs[i].config))
      values.try_emplace(key, runs.size()).first->second[i] = std::move(value);
  }
  std::vector<std::string> keys;
  for (const auto& [key, by_run] : values) {
    if (std::ranges::count(by_run, by_run[0]) == std::ssize(by_run)) continue;
    keys.push_back(key);
    rows.push_back({key});
    std::vector<Json> versions;
    for (const Json& value : by_run) {
      const auto version = std::ranges::find(versions, value) - versions.begin();
      if (version == std::ssize(versions)) versions.push_back(value);
      const std::string words = setting_words(value);
      rows.back().push_back(words.empty() ? fmt::format("version {}", version + 1) : words);
    }
  }
  findings.summary.add("differences", keys);
  findings.page.heading("How the runs differ");
  if (keys.empty()) return findings.page.paragraph("Their configs describe the same model.");
  findings.page.table(rows);
  findings.page.paragraph("Each run's own report.html and methods.txt state its settings in full.");
}

}  // namespace stemcrown
