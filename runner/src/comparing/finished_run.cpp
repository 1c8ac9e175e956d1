#include "comparing/finished_run.hpp"

#include <fmt/format.h>

#include "config/config.hpp"
#include "stemcrown/core/numeric.hpp"
#include "stemcrown/io/tree_reader.hpp"

namespace stemcrown {
namespace {

// Copying or printing JSON recurses.
bool is_too_deep(const Json& json) {
  constexpr int kMostDepth = 60;
  std::vector<std::pair<const Json*, int>> open{{&json, 0}};
  while (!open.empty()) {
    const auto [value, depth] = open.back();
    open.pop_back();
    if (depth > kMostDepth) return true;
    if (!value->is_structured()) continue;
    for (const Json& item : *value) open.emplace_back(&item, depth + 1);
  }
  return false;
}

// A summary has null for what is not finite.
double stored_number(const Json& value) { return value.is_null() ? NAN : value.get<double>(); }

FinishedRun::Node read_stored_node(const Json& entry) {
  const auto number = [&](const char* key) { return stored_number(entry.at(key)); };
  return {entry.at("name"),
          entry.at("taxa"),
          {number("mean"), number("sd"), number("median"), number("q025"), number("q975"),
           stored_number(entry.at("hpd").at(0)), stored_number(entry.at("hpd").at(1))},
          entry.contains("ess") ? number("ess") : kInfinity,
          entry.contains("probability") ? std::optional(number("probability")) : std::nullopt,
          entry.value("arbitrary", false)};
}

void read_summary_tree(FinishedRun& run) {
  const std::filesystem::path path = run.folder / "summary.tree";
  const ParsedTree parsed = parse_one_tree(read_text(path), path.string()).tree;
  std::vector<int> numbering;
  bool agrees = Problems().attempt([&] { run.tree.emplace(parsed.parents, &numbering); }) &&
                run.tree->tip_count() == std::ssize(run.nodes) + 1;
  run.tips.resize(run.nodes.size() + 1);
  for (int v = 0; v < parsed.node_count() && agrees; ++v) {
    if (parsed.is_tip(v)) {
      run.tips[numbering[v]] = parsed.labels[v];
      continue;
    }
    constexpr std::string_view kHeight = "height=";
    const std::string& comment = parsed.comments[v];
    const std::size_t at = comment.find(kHeight);
    const double mean = run.nodes[numbering[v] - run.tips.size()].age.mean;
    agrees = at != std::string::npos &&
             !(std::abs(std::strtod(&comment[at + kHeight.size()], nullptr) - mean) > 1e-6 * mean);
  }
  if (!agrees) {
    throw InputError(path.string() +
                     ": is not the tree of the summary.json beside it; put back the run's own");
  }
}

void read_summary(const Json& summary, const std::string& source, FinishedRun& run) {
  if (summary.value("format", 1.0) > kFormatVersion)
    throw InputError(source + ": is from a later release of Stemcrown; upgrade");
  const std::string command = summary.at("command");
  if (command != "run" && command != "prior") {
    throw InputError(fmt::format("{}: is from `{}`, which dates no tree; give a folder of `run`",
                                 source, command));
  }
  run.config = summary.at("config");
  run.time_unit = run.config.value("time_unit", "");
  run.converged = command == "prior" || summary.at("converged").get<bool>();
  run.has_data =
      command == "run" && summary.value("has_data", !run.config.value("data", Json()).empty());
  run.warnings = summary.value("warnings", run.warnings);
  run.data_digest = summary.value("data_digest", "");
  if (summary.contains("latest_date")) run.latest_date = summary["latest_date"].get<double>();
  const FinishedRun::Evidence evidence{
      stored_number(summary.value("log_marginal_likelihood", Json())),
      stored_number(summary.value("log_marginal_likelihood_error", Json()))};
  if (std::isfinite(evidence.log_marginal_likelihood + evidence.error)) run.evidence = evidence;
  // A run warns of its marginal likelihood only if that fell short of what was asked.
  run.stopped_early = std::ranges::any_of(run.warnings, [](const std::string& warning) {
    return warning.starts_with("the marginal likelihood");
  });
  for (const Json& entry : summary.value("nodes", Json::array()))
    run.nodes.push_back(read_stored_node(entry));
  const auto is_blank = [](const FinishedRun::Node& node) {
    const Summary& age = node.age;
    return std::isnan(age.median + age.q025 + age.q975 + age.hpd_low + age.hpd_high);
  };
  if (std::ranges::any_of(run.nodes, is_blank)) run.nodes.clear();
}

}  // namespace

FinishedRun FinishedRun::read(std::string name, const std::filesystem::path& folder) {
  FinishedRun run{std::move(name), folder};
  const std::filesystem::path path = folder / "summary.json";
  if (!exists(path)) {
    throw InputError(fmt::format("{}: has no summary.json; {}", folder.string(),
                                 exists(folder / "checkpoint")
                                     ? "let its run finish, or go on with `run --resume`"
                                     : "give the folder that `stemcrown run` wrote"));
  }
  const std::string damaged =
      path.string() + ": is damaged, or is not Stemcrown's; put back the run's own";
  try {
    const Json summary = Json::parse(read_text(path));
    if (is_too_deep(summary)) throw InputError(damaged);
    read_summary(summary, path.string(), run);
  } catch (const Json::exception&) {
    throw InputError(damaged);
  }
  if (!run.nodes.empty()) read_summary_tree(run);
  return run;
}

double median_error(const Summary& age, double ess) {
  // For a normal law it is sqrt(pi / 2) sd / sqrt(ESS), and the 95% range is 3.92 sd.
  return 1.2533 / 3.92 * (age.q975 - age.q025) / std::sqrt(ess > 1 ? ess : 1);
}

}  // namespace stemcrown
