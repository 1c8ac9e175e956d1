#include "comparing/compared_ages.hpp"

#include <fmt/format.h>

#include "dating/prose.hpp"
#include "results/text_table.hpp"
#include "stemcrown/io/table.hpp"
#include "stemcrown/report/interval_plot.hpp"
#include "stemcrown/report/units.hpp"

namespace stemcrown {
namespace {

const char* dependence_word(const MatchedClade& clade) {
  constexpr std::array kWords{"strongly", "slightly", "no", "unmatched"};
  return kWords[static_cast<int>(clade.dependence)];
}

bool is_matched(const MatchedClade& clade) {
  return clade.dependence != MatchedClade::Dependence::kUnmatched;
}

Record matched_record(const MatchedClade& clade, std::span<const FinishedRun> runs) {
  Record record{{"name", clade.name},
                {"taxa", clade.taxa},
                {"tips", clade.tips},
                {"depends", dependence_word(clade)}};
  if (is_matched(clade)) {
    record["younger"] = runs[clade.younger].name;
    record["older"] = runs[clade.older].name;
    record["shift"] = clade.shift;
    record["shift_in_errors"] = clade.in_errors;
    record["shift_in_widths"] = clade.in_widths;
  }
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (!clade.nodes[i]) continue;
    Record& age = record["ages"][runs[i].name];
    add_statistics(age, clade.nodes[i]->age);
    age["ess"] = clade.nodes[i]->ess;
    if (clade.nodes[i]->probability) age["probability"] = *clade.nodes[i]->probability;
  }
  return record;
}

std::string matched_file(const MatchedClades& matched, std::span<const FinishedRun> runs) {
  std::vector<std::string> cells{"name",  "taxon1",          "taxon2",          "tips", "depends",
                                 "shift", "shift_in_errors", "shift_in_widths", "unit"};
  for (const FinishedRun& run : runs) {
    for (const char* column : {"mean", "median", "hpd_low", "hpd_high"})
      cells.push_back(fmt::format("{}({})", column, run.name));
  }
  std::string text = tsv_line(cells);
  for (const MatchedClade& clade : matched.clades) {
    cells = {clade.name, clade.taxa[0], clade.taxa[1], std::to_string(clade.tips),
             dependence_word(clade)};
    for (const double value : {clade.shift, clade.in_errors, clade.in_widths})
      cells.push_back(number_cell(is_matched(clade) ? value : NAN));
    cells.push_back(matched.time_unit);
    for (const auto& node : clade.nodes) {
      for (const auto part :
           {&Summary::mean, &Summary::median, &Summary::hpd_low, &Summary::hpd_high})
        cells.push_back(number_cell(node ? node->age.*part : NAN));
    }
    text += tsv_line(cells);
  }
  return text;
}

std::vector<report::Page::Row> median_rows(std::span<const MatchedClade> clades,
                                           std::span<const FinishedRun> runs,
                                           const std::string& title, double factor) {
  std::vector<report::Page::Row> rows{{title}};
  for (const FinishedRun& run : runs) rows[0].push_back(run.name + (run.converged ? "" : "*"));
  rows[0].insert(rows[0].end(), {"shift", "in widths", "depends"});
  for (const MatchedClade& clade : clades) {
    report::Page::Row& row = rows.emplace_back(1, clade.name);
    for (const auto& node : clade.nodes)
      row.push_back(node ? report::rounded(node->age.median * factor, 4) : "-");
    row.push_back(is_matched(clade) ? fmt::format("{:.0f}%", 100 * clade.relative_shift()) : "-");
    row.push_back(is_matched(clade) ? fmt::format("{:.2f}", clade.in_widths) : "-");
    row.emplace_back(dependence_word(clade));
  }
  return rows;
}

std::string dependence_sentence(const MatchedClades& matched, std::span<const FinishedRun> runs) {
  using enum MatchedClade::Dependence;
  const auto count = [&](MatchedClade::Dependence dependence) {
    return std::ranges::count(matched.clades, dependence, &MatchedClade::dependence);
  };
  const std::string all = counted(matched.clades.size() - count(kUnmatched), "matched clade");
  const MatchedClade& first = matched.clades.front();
  if (first.dependence >= kNone)
    return fmt::format("Of the {}, none differs by more than Monte Carlo error.", all);
  return fmt::format(
      R"(The choice matters strongly for {} of the {}, and slightly for {}. It matters most for {}, which is {:.0f}% older in "{}" than in "{}".)",
      count(kStrong), all, count(kSlight), first.name, 100 * first.relative_shift(),
      runs[first.older].name, runs[first.younger].name);
}

std::string matched_figure(std::span<const MatchedClade> clades, std::span<const FinishedRun> runs,
                           const report::ShownTime& time) {
  report::IntervalPlot plot{"Medians and 95% HPD intervals", time.title("Age"), {}};
  for (const FinishedRun& run : runs)
    plot.kinds.push_back(run.name + (run.converged ? "" : " (not converged)"));
  for (const MatchedClade& clade : clades) {
    auto& bars = plot.rows.emplace_back(clade.name).bars;
    for (const auto& node : clade.nodes) {
      bars.emplace_back();
      if (!node) continue;
      bars.back() = {node->age.hpd_low * time.factor(), node->age.median * time.factor(),
                     node->age.hpd_high * time.factor()};
    }
  }
  return plot.svg();
}

}  // namespace

void add_compared_ages(Findings& findings, std::span<const FinishedRun> runs,
                       const MatchedClades& matched) {
  constexpr std::size_t kTerminalRows = 20;
  constexpr std::size_t kPageRows = 100;
  constexpr std::size_t kMostBars = 200;
  const auto first = [&](std::size_t most) {
    return std::span(matched.clades).first(std::min(most, matched.clades.size()));
  };
  findings.summary.add("time_unit", matched.time_unit);
  if (matched.latest_date) findings.summary.add("latest_date", *matched.latest_date);
  findings.summary.add("shared_tips", matched.shared_tips);
  findings.summary.add_list("nodes", matched.clades.size(),
                            [&](std::size_t i) { return matched_record(matched.clades[i], runs); });

  report::Page& page = findings.page;
  const report::ShownTime time(matched.time_unit, matched.latest_date.has_value());
  page.heading("Ages side by side");
  findings.text += text_table(median_rows(
      first(kTerminalRows), runs,
      matched.time_unit.empty() ? "median age" : "median age (" + matched.time_unit + ")", 1));
  if (matched.clades.size() > kTerminalRows) {
    findings.text += fmt::format("and {} more clades in comparison.tsv\n",
                                 matched.clades.size() - kTerminalRows);
  }
  findings.announce(dependence_sentence(matched, runs));
  if (matched.has_other_tips) {
    findings.say(
        fmt::format("The runs differ in their tips. Clades are matched by the {} that all have.",
                    matched.shared_tips));
  }
  if (matched.latest_date)
    findings.say(fmt::format("Ages count back from {:.2f}.", *matched.latest_date));
  if (!std::ranges::all_of(runs, &FinishedRun::converged))
    findings.say("* This run has not converged, so its ages may be wrong.");
  findings.text += '\n';
  page.figure("ages", matched_figure(first(kMostBars / runs.size()), runs, time));
  page.paragraph(
      "The shift is between the two runs that disagree the most, as a share of the younger median "
      "and of the width of their intervals. A clade depends strongly on the choice if that is a "
      "quarter of the width or more, and slightly if it is less but beyond Monte Carlo error. A "
      "dash "
      "means that a run lacks the clade.");
  page.table(median_rows(first(kPageRows), runs, time.title("Median age"), time.factor()));
  page.attach("comparison.tsv", matched_file(matched, runs),
              "has every clade, with its interval in each run.");
}

}  // namespace stemcrown
