#include "dating/dating_report.hpp"

#include <fmt/format.h>

#include <numeric>
#include <set>

#include "dating/age_tables.hpp"
#include "dating/clade_results.hpp"
#include "dating/methods.hpp"
#include "dating/methods_data.hpp"
#include "dating/precision_report.hpp"
#include "results/text_table.hpp"

namespace stemcrown {
namespace {

using report::Chart;
using report::Page;
using Style = report::Series::Style;

constexpr std::size_t kMostPanels = 60;
constexpr std::size_t kMostTableRows = 300;

// The number of lineages at each of the nodes' ages, with the youngest steps merged. A fossil ends
// one, so a sampled ancestor and its node cancel.
report::Curve lineage_steps(std::span<const Summary> ages, double Summary::*statistic,
                            std::span<const FossilSummary> fossils) {
  std::vector<std::pair<double, int>> changes;
  for (const Summary& age : ages) changes.emplace_back(age.*statistic, 1);
  for (const FossilSummary& fossil : fossils) changes.emplace_back(fossil.age.*statistic, -1);
  std::ranges::sort(changes, std::greater());
  report::Curve steps;
  double lineages = 1;
  double shown = 1;
  for (std::size_t i = 0, next = 0; i < changes.size(); ++i) {
    const auto [age, change] = changes[i];
    lineages += change;
    if (i < next || (i + 1 < changes.size() && changes[i + 1].first == age)) continue;
    next = i + 1 + i / 60;
    steps.push_back({age, std::exchange(shown, std::max(lineages, 1.0))});
    steps.push_back({age, shown});
  }
  if (lineages > 0) steps.push_back({0, lineages});
  return steps;
}

void add_traces(Page& page, const SamplerResult& result, int root_column) {
  constexpr std::size_t kMostTraces = 6;
  constexpr std::size_t kPointsPerTrace = 300;
  constexpr std::size_t kMostChains = 8;
  const TraceTable& table = result.traces;
  std::vector<int> columns(table.column_count());
  std::iota(columns.begin(), columns.end(), 0);
  std::erase_if(columns, [&](int c) { return table.is_fixed(c); });
  std::ranges::stable_sort(columns, {}, [&](int c) {
    return c == root_column ? -1 : std::min(result.mixing[c].ess_bulk, result.mixing[c].ess_tail);
  });
  columns.resize(std::min(columns.size(), kMostTraces));
  page.paragraph(
      "The root's age and the quantities that mixed the slowest, with a colour for each chain.");
  for (const int c : columns) {
    Chart chart{fmt::format("{}: ESS {:.0f}, R-hat {:.3f}", report::shorten(table.name(c), 30),
                            result.mixing[c].ess_bulk, result.mixing[c].rhat),
                {"Sample"},
                {""}};
    chart.height = 190;
    for (const auto& trace : table.traces(c)) {
      if (chart.series.size() == kMostChains) break;
      report::Curve points;
      for (std::size_t i = 0; i < trace.size(); i += 1 + trace.size() / kPointsPerTrace) {
        points.push_back({static_cast<double>(i), trace[i]});
      }
      chart.series.push_back(
          {points, report::colour(static_cast<int>(chart.series.size())), Style::kThinLine});
    }
    page.figure(fmt::format("trace-{}", std::ranges::find(columns, c) - columns.begin() + 1),
                chart.svg());
  }
}

void add_sampler_tables(Page& page, const Posterior& posterior) {
  const SamplerResult& result = posterior.result;
  const std::vector<Summary>& summaries = posterior.summaries;
  std::vector<Page::Row> rows{{"Parameter", "Mean", "95% HPD low", "high", "ESS", "R-hat"}};
  for (const int c : posterior.parameter_columns) {
    if (rows.size() > kMostTableRows) break;
    rows.push_back({result.traces.name(c), table_number(summaries[c].mean),
                    table_number(summaries[c].hpd_low), table_number(summaries[c].hpd_high),
                    fmt::format("{:.0f}", result.mixing[c].ess_bulk),
                    fmt::format("{:.3f}", result.mixing[c].rhat)});
  }
  if (rows.size() > 1) page.table(rows);
  page.heading("Moves");
  rows = {{"Move", "Runs per round", "Proposals", "Accepted"}};
  for (const MoveRecord& move : result.moves) {
    rows.push_back(
        {move.name, fmt::format("{:.3g}", move.frequency), std::to_string(move.proposals),
         fmt::format("{:.0f}%", 100.0 * move.acceptances / std::max<double>(1, move.proposals))});
  }
  page.table(rows);
}

std::vector<int> nodes_to_keep_in_view(const ShownTree& shown) {
  std::set<int> calibrated;
  for (const Calibration& c : shown.calibrations) calibrated.insert(c.node);
  std::vector<int> nodes(calibrated.begin(), calibrated.end());
  std::ranges::copy(notable_nodes(shown), std::back_inserter(nodes));
  return nodes;
}

void add_methods(Page& page, const std::string& methods) {
  page.heading("Methods");
  page.paragraph(methods);
  page.attach("methods.txt", methods + '\n',
              "has this paragraph as plain text, and summary.json has every setting in full.");
}

}  // namespace

DatingReport::DatingReport(const Analysis& analysis, const ShownTree& shown, Config& config)
    : analysis_(analysis),
      shown_(shown),
      config_(config),
      time_(config.time_unit(), analysis.calendar().has_value()),
      view_(shown.tree(), nodes_to_keep_in_view(shown)) {
  for (const int v : view_.nodes()) densities_[v];
}

void DatingReport::offer_density(int v, const std::function<report::Curve()>& make) {
  if (const auto slot = densities_.find(v); slot != densities_.end()) slot->second = make();
}

// The chart's x values are ages in the config's unit.
std::string DatingReport::time_chart(Chart chart) const {
  chart.x = {time_.title("Age"), true};
  for (report::Series& series : chart.series) {
    for (report::Point& point : series.points) point.x *= time_.factor();
  }
  return chart.svg();
}

void DatingReport::add_tree(Page& page, std::span<const Summary> ages,
                            std::span<const double> rates) const {
  // Beyond this, text under the pointer would double the size of a file that is already large.
  constexpr int kMostTipsToExplain = 5000;
  const Tree& tree = shown_.tree();
  report::TreeArt art{shown_.input->tip_names(), std::vector<double>(tree.tip_count()),
                      config_.time_unit()};
  art.rates = rates;
  art.interval = "95% HPD interval of the age";
  const auto calibrations = calibrations_in_words(shown_, Measure::of_age(config_));
  const auto shown = [&](double age) { return report::rounded(age * time_.factor(), 4); };
  for (int v = tree.tip_count(); v <= tree.root(); ++v) {
    const Summary& age = ages[v - tree.tip_count()];
    const std::string& name = shown_.names[v];
    art.ages.push_back(age.median);
    report::TreeArt::Node& node = art.nodes[v] = {.tip = {},
                                                  .low = age.hpd_low,
                                                  .high = age.hpd_high,
                                                  .colour = "#555555",
                                                  .name = is_named(shown_, v) ? name : "",
                                                  .calibrated = calibrations.contains(v)};
    const bool is_uncertain = !shown_.probabilities.empty() && shown_.probabilities[v] < 0.995;
    if (is_uncertain) node.badge = fmt::format("{:.2f}", shown_.probabilities[v]);
    if (view_.shows(v)) node.density = densities_.at(v);
    if (tree.tip_count() > kMostTipsToExplain && !view_.shows(v) && !node.calibrated &&
        node.name.empty())
      continue;
    node.tip = fmt::format("{}: median {}, 95% HPD {} to {}", name, shown(age.median),
                           shown(age.hpd_low), shown(age.hpd_high));
    if (node.calibrated) node.tip += "; calibrated by " + calibrations.at(v);
  }
  draw_fossils(art);
  page.heading("The dated tree");
  page.paragraph(
      std::string(
          "Nodes stand at their median ages, with their 95% highest-density (HPD) intervals "
          "and their densities, each on its own scale. Point at one for its figures.") +
      (shown_.probabilities.empty()
           ? ""
           : " The number at a node is its clade's probability, where that is below 0.995.") +
      (rates.empty() ? "" : " The rates of the branches are posterior means."));
  page.attach("tree.svg", report::draw_whole_tree(tree, art),
              "is the figure for a paper, with the whole name of every tip.");
  page.tree("tree", view_, art);
}

void DatingReport::add_ages(Page& page, std::span<const Summary> ages,
                            std::span<const Mixing> mixing) const {
  const Tree& tree = shown_.tree();
  std::vector<Page::Row> rows{
      {time_.title("Age"), "Tips", "Mean", "Median", "95% HPD low", "high"}};
  for (const int v : notable_nodes(shown_)) {
    const Summary& age = ages[v - tree.tip_count()];
    rows.push_back({shown_.names[v], std::to_string(tree.tips_below(v))});
    for (const double value : {age.mean, age.median, age.hpd_low, age.hpd_high})
      rows.back().push_back(report::rounded(value * time_.factor(), 4));
    if (const auto& calendar = analysis_.calendar())
      std::ranges::move(date_cells(*calendar, age), rows.back().begin() + 2);
  }
  if (analysis_.calendar()) rows[0] = {"Date", "Tips", "Mean", "Median", "95% HPD from", "to"};
  page.heading("Ages");
  page.table(rows);
  page.attach("ages.tsv", age_file(shown_, config_, ages, mixing),
              "has every node" + given_unit() + '.');
  add_fossils(page);
}

void DatingReport::draw_fossils(report::TreeArt& art) const {
  if (const auto& calendar = analysis_.calendar()) art.latest_year = calendar->latest_year;
  const auto rows = fossil_rows(analysis_, fossils_, fossils_.size(), time_.factor());
  for (std::size_t i = 0; i < fossils_.size(); ++i) {
    const TipAge& given = analysis_.written().tip_ages()[i];
    const Summary& age = fossils_[i].age;
    const Page::Row& row = rows[i + 1];
    art.ages[shown_.node_of[given.tip]] = age.median;
    art.nodes[shown_.node_of[given.tip]] = {
        .tip = fmt::format("{}: given as {}; median {}; an ancestor with probability {}", row[0],
                           row[1], row[3], row.back()),
        .low = age.hpd_low,
        .high = age.hpd_high,
        .colour = fossils_[i].ancestor_probability > 0.5 ? "#d55e00" : "#555555",
        .range = {given.min, given.max}};
  }
  if (std::ranges::any_of(fossils_, [](const auto& one) { return one.ancestor_probability > 0.5; }))
    art.legend.emplace_back("A tip that is more likely than not a sampled ancestor", "#d55e00");
}

void DatingReport::add_fossils(Page& page) const {
  if (fossils_.empty()) return;
  page.heading("Dated tips");
  page.paragraph(
      "A sampled ancestor lies on the lineage that leads to other tips, and so has the age of the "
      "node above it. P(ancestor) is the probability of that.");
  page.table(fossil_rows(analysis_, fossils_, kMostTableRows, time_.factor()));
  page.attach("tip-ages.tsv", tip_age_file(analysis_, config_, fossils_),
              "has every dated tip" + given_unit() + '.');
}

// Empty unless the config's unit differs from that of the figures.
std::string DatingReport::given_unit() const {
  return time_.factor() == 1 ? "" : ", in units of " + config_.time_unit();
}

void DatingReport::add_calibrations(Page& page, const CalibrationReport& calibrations,
                                    const Posterior* posterior) const {
  std::vector<const CalibrationEffect*> effects;
  for (const CalibrationEffect& effect : calibrations.effects()) effects.push_back(&effect);
  if (effects.empty()) return;
  page.heading("Calibrations");
  page.paragraph(
      std::string("The effective prior is what the tree prior and the other calibrations leave of "
                  "what was written.") +
      (posterior == nullptr || !analysis_.has_data()
           ? ""
           : " The data have spoken where the posterior differs from it."));
  if (!given_unit().empty()) page.paragraph("Their ranges" + given_unit() + ':');
  page.table(calibrations.rows(
      posterior == nullptr ? std::span<const Summary>() : posterior->kept_ages, kMostTableRows));
  if (effects.size() > kMostPanels) {
    page.paragraph(fmt::format("The {} of {} whose prior differs the most from what was written:",
                               kMostPanels, effects.size()));
    std::ranges::stable_sort(effects, std::greater(), &CalibrationEffect::distance);
    effects.resize(kMostPanels);
  }
  int number = 0;
  for (const CalibrationEffect* effect : effects) {
    if (effect->effective.fixed_age()) continue;
    Chart chart{analysis_.tree_prior().node_names[effect->node],
                {},
                {.label = "Density", .numbers = false},
                {},
                312,
                180};
    if (effect->written) {
      chart.series.push_back(
          {report::density_curve(*effect->written), report::kInk, Style::kDashes, "Written"});
    }
    chart.series.push_back({report::density_curve(effect->effective), report::colour(1),
                            Style::kLine, "Effective prior"});
    if (posterior != nullptr) {
      const int column = posterior->kept_columns[effect->node - analysis_.tree().tip_count()];
      chart.series.push_back({report::density_curve(posterior->result.traces.traces(column)),
                              report::colour(0), Style::kArea,
                              analysis_.has_data() ? "Posterior" : "Sampled prior"});
    }
    page.figure(fmt::format("calibration-{}", ++number), time_chart(chart));
  }
}

void DatingReport::add_lineages(Page& page, std::span<const Summary> ages) const {
  report::Curve band = lineage_steps(ages, &Summary::q975, fossils_);
  const report::Curve young = lineage_steps(ages, &Summary::q025, fossils_);
  band.insert(band.end(), young.rbegin(), young.rend());
  const Chart chart{"Lineages through time",
                    {},
                    {.label = "Lineages", .log = true},
                    {{band, report::colour(0), Style::kArea},
                     {lineage_steps(ages, &Summary::median, fossils_), report::colour(0)}},
                    700,
                    320};
  page.heading("Lineages through time");
  page.paragraph(
      "The line has every node at its median age. The band runs from every node at its 2.5% "
      "quantile to every node at its 97.5%.");
  page.figure("lineages", time_chart(chart));
}

Page DatingReport::of_prior(std::span<const Summary> ages, const CalibrationReport& calibrations,
                            const Posterior* sampled) const {
  Page page("The prior on node ages");
  page.paragraph(describe_analysis(analysis_, config_));
  add_tree(page, ages, {});
  add_ages(page, ages, {});
  if (sampled != nullptr) add_clades(page, analysis_, *sampled, time_);
  add_calibrations(page, calibrations, nullptr);
  add_lineages(page, ages);
  const std::string omission = calibrations.omission();
  add_methods(page, describe_methods(analysis_, config_, nullptr) +
                        (omission.empty() ? "" : " Note that " + omission + '.'));
  return page;
}

Page DatingReport::of_run(const Posterior& posterior, std::span<const double> rates,
                          const CalibrationReport& calibrations, const std::string& verdict) const {
  const SamplerResult& result = posterior.result;
  Page page(analysis_.has_data() ? "Node ages" : "Node ages under the prior");
  if (!analysis_.has_data()) page.paragraph(kNoData);
  page.paragraph(describe_analysis(analysis_, config_));
  page.verdict(result.converged, "The run has " + verdict + ".");
  // Without data, the branches' mean rates differ only by chance.
  add_tree(page, posterior.ages,
           uses_partitions(analysis_, config_) ? rates : std::span<const double>());
  std::vector<Mixing> mixing;
  mixing.reserve(posterior.age_columns.size());
  for (const int column : posterior.age_columns) mixing.push_back(result.mixing[column]);
  add_ages(page, posterior.ages, mixing);
  add_clades(page, analysis_, posterior, time_);
  add_calibrations(page, calibrations, &posterior);
  if (analysis_.has_data()) {
    add_node_priors(page, analysis_, posterior, calibrations, time_);
    add_interval_widths(page, analysis_, posterior, config_, time_);
  }
  add_lineages(page, posterior.ages);
  page.heading("Convergence");
  add_traces(page, result, posterior.age_columns.back());
  add_sampler_tables(page, posterior);
  add_methods(page, describe_methods(analysis_, config_, &result));
  return page;
}

}  // namespace stemcrown
