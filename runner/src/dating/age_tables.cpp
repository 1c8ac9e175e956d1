#include "dating/age_tables.hpp"

#include <fmt/format.h>
#include <set>
#include "stemcrown/io/output/nexus_trees.hpp"

namespace stemcrown {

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
  folder.write("summary.tree", summary_tree(tree, analysis.input().tip_names(), nodes));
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
