#include "stemcrown/analysis/results.hpp"

#include <fmt/format.h>

#include <regex>
#include <set>

#include "stemcrown/io/output/nexus_trees.hpp"
#include "stemcrown/io/output/output_file.hpp"

namespace stemcrown {
namespace {

// A path need not be UTF-8, and must not cost a finished run its summary.
template <typename Value>
std::string dump_json(const Value& value, int indent = -1) {
  return value.dump(indent, ' ', false, Value::error_handler_t::replace);
}

}  // namespace

ResultFolder::ResultFolder(const Request& request) : path_(request.out) {
  if (std::filesystem::exists(path_) && !std::filesystem::is_directory(path_)) {
    throw InputError(fmt::format("{} is a file; --out names a folder", path_.string()));
  }
  if (!request.overwrite && !earlier_results().empty()) {
    throw InputError(
        fmt::format("{} holds earlier results; choose another folder with --out, or replace them "
                    "with --overwrite",
                    path_.string()));
  }
}

std::vector<std::filesystem::path> ResultFolder::earlier_results() const {
  const std::regex ours(R"(summary\.(json|tree)|draws\.trees|chain\d+\.(log|trees))");
  std::vector<std::filesystem::path> found;
  if (!std::filesystem::exists(path_)) return found;
  for (const auto& entry : std::filesystem::directory_iterator(path_)) {
    if (std::regex_match(entry.path().filename().string(), ours)) found.push_back(entry.path());
  }
  return found;
}

void ResultFolder::open() const {
  std::error_code error;
  if (std::filesystem::create_directories(path_, error); error) {
    throw InputError(fmt::format("cannot create the folder {} ({}); choose another with --out",
                                 path_.string(), error.message()));
  }
  for (const auto& file : earlier_results()) std::filesystem::remove(file);
}

SummaryFile::SummaryFile(const std::string& command, Config& config) : config_(config) {
  add("version", version());
  add("format", kFormatVersion);
  add("command", command);
  add("seed", config.seed());
}

void SummaryFile::add(const std::string& key, const Record& value) {
  text_ += fmt::format("\"{}\": {},\n", key, dump_json(value, 1));
}

void SummaryFile::add_list(const std::string& key, std::size_t size,
                           const std::function<Record(std::size_t)>& entry) {
  text_ += fmt::format("\"{}\": [", key);
  for (std::size_t i = 0; i < size; ++i) text_ += (i == 0 ? "\n " : ",\n ") + dump_json(entry(i));
  text_ += "\n],\n";
}

void SummaryFile::write(const ResultFolder& folder) {
  text_.insert(0, "{\n");
  text_ += fmt::format("\"config\": {}\n}}\n", dump_json(config_.settings().json(), 1));
  write_atomically(folder / "summary.json", text_);
}

void add_statistics(Record& record, const Summary& summary) {
  record["mean"] = summary.mean;
  record["sd"] = summary.sd;
  record["median"] = summary.median;
  record["q025"] = summary.q025;
  record["q975"] = summary.q975;
  record["hpd"] = {summary.hpd_low, summary.hpd_high};
}

Record node_record(const Analysis& analysis, int v, const Summary& summary) {
  Record record{{"name", analysis.tree_prior().node_names[v]}, {"taxa", analysis.input().taxa(v)}};
  add_statistics(record, summary);
  return record;
}

void write_summary_tree(const ResultFolder& folder, const Analysis& analysis,
                        std::span<const Summary> summaries, std::span<const double> rates) {
  const Tree& tree = analysis.tree();
  std::vector<NodeSummary> nodes(tree.node_count(), {0, 0, 0, 0, std::nullopt, {}});
  for (int v = 0; v <= tree.root(); ++v) {
    if (!tree.is_tip(v)) {
      const Summary& s = summaries[v - tree.tip_count()];
      nodes[v] = {s.mean,     s.median,     s.hpd_low,
                  s.hpd_high, std::nullopt, analysis.tree_prior().node_names[v]};
    }
    if (!rates.empty() && v != tree.root()) nodes[v].rate = rates[v];
  }
  write_atomically(folder / "summary.tree",
                   summary_tree(tree, analysis.input().tip_names(), nodes));
}

std::string age_table(const Analysis& analysis, Config& config, std::span<const Summary> summaries,
                      const std::string& more_header, const std::function<std::string(int)>& more) {
  constexpr std::size_t kMostRows = 40;
  constexpr std::size_t kWidestName = 44;
  const Tree& tree = analysis.tree();
  std::set<int, std::greater<>> shown{tree.root()};
  for (const Calibration& c : analysis.written().calibrations()) shown.insert(c.node);
  for (int v = tree.tip_count(); v < tree.root() && summaries.size() <= kMostRows; ++v)
    shown.insert(v);
  while (shown.size() > kMostRows) shown.erase(std::prev(shown.end()));

  const auto& names = analysis.tree_prior().node_names;
  const Settings& settings = config.settings();
  const std::string title =
      settings.has("time_unit") ? fmt::format("age ({})", settings["time_unit"].text()) : "age";
  std::size_t width = title.size();
  for (const int v : shown) width = std::max(width, std::min(kWidestName, names[v].size()));
  std::string text = fmt::format("{:<{}} {:>11} {:>11} {:>11} {:>11}{}\n", title, width, "mean",
                                 "median", "95% HPD low", "high", more_header);
  for (const int v : shown) {
    const Summary& s = summaries[v - tree.tip_count()];
    text += fmt::format("{:<{}.{}} {:>#11.4g} {:>#11.4g} {:>#11.4g} {:>#11.4g}{}\n", names[v],
                        width, width, s.mean, s.median, s.hpd_low, s.hpd_high, more ? more(v) : "");
  }
  if (shown.size() < summaries.size()) {
    text += fmt::format("and {} more nodes in summary.json\n", summaries.size() - shown.size());
  }
  return text;
}

}  // namespace stemcrown
