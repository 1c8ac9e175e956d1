#include "comparing/tested_calibrations.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "dating/precision_report.hpp"
#include "dating/prose.hpp"
#include "results/text_table.hpp"
#include "stemcrown/io/table.hpp"

namespace stemcrown {
namespace {

const char* verdict_word(const CalibrationTest& test) {
  constexpr std::array kWords{"conflicts", "cleared", "agrees", "untestable", "unfinished"};
  return kWords[static_cast<int>(test.verdict)];
}

const char* method_word(const CalibrationTest& test) {
  return !test.without ? "" : test.is_reweighted ? "reweighted" : "rerun";
}

std::string description_of(const CalibrationCase& calibration) {
  std::vector<std::string> parts;
  parts.reserve(calibration.parts.size());
  for (const Calibration& part : calibration.parts) parts.push_back(part.describe());
  return fmt::format("{}", fmt::join(parts, " and "));
}

report::IntervalPlot::Bar written_bar(const CalibrationCase& calibration, double factor) {
  if (calibration.written) return range_bar(summarise(*calibration.written), factor);
  return {calibration.lower() * factor, NAN, calibration.upper() * factor};
}

std::string bar_text(const report::IntervalPlot::Bar& bar) {
  const std::string low = report::rounded(bar.low, 3);
  const std::string high = report::rounded(bar.high, 3);
  if (bar.high == kInfinity) return "at least " + low;
  return bar.low == 0 ? "at most " + high : bar.low == bar.high ? low : low + " to " + high;
}

// A sampled p-value is not known beyond that.
std::string p_text(const OthersView& view) {
  return view.p_value() < 0.001 ? "<0.001" : fmt::format("{:.2g}", view.p_value());
}

class TestWriter {
 public:
  TestWriter(const Analysis& analysis, const FinishedRun& run)
      : analysis_(analysis), run_(run), root_(run.nodes.back()) {}

  double root_shift(const OthersView& view) const { return view.root.median - root_.age.median; }
  // That of a reweighted run is smaller, since both medians come from the same samples.
  double root_shift_error(const OthersView& view) const {
    return std::hypot(median_error(view.root, view.ess), median_error(root_.age, root_.ess));
  }
  std::string root_shift_text(const OthersView& view) const {
    return fmt::format("{:+.1f}%", 100 * root_shift(view) / root_.age.median);
  }

  Record record(const CalibrationTest& test) const {
    const CalibrationCase& calibration = test.calibration;
    const int stem = calibration.node - analysis_.tree().node_count();
    Record record{
        {"name", calibration.name},
        {"taxa", analysis_.input().taxa(stem < 0 ? calibration.node
                                                 : analysis_.topology()->stems[stem].below)},
        {"node", stem < 0 ? "crown" : "stem"},
        {"description", description_of(calibration)},
        {"verdict", verdict_word(test)}};
    if (!test.note.empty()) record["note"] = test.note;
    if (calibration.written) add_statistics(record["written"], summarise(*calibration.written));
    add_statistics(record["posterior"], test.posterior);
    if (!test.without) return record;
    record["method"] = method_word(test);
    record["p_value"] = test.without->p_value();
    record["root_shift"] = root_shift(*test.without);
    record["root_shift_error"] = root_shift_error(*test.without);
    add_view(record["without"], *test.without);
    add_statistics(record["root_without"], test.without->root);
    if (test.retest) {
      Record& retest = record["retest"];
      retest["also_left_out"] = test.also_left_out;
      retest["p_value"] = test.retest->p_value();
      add_view(retest, *test.retest);
    }
    return record;
  }

  std::string file(std::span<const CalibrationTest> tests) const {
    std::string text = tsv_line(
        {"name", "calibration", "verdict", "written_low", "written_high", "with_q025",
         "with_median", "with_q975", "without_q025", "without_median", "without_q975", "p_value",
         "retest_p_value", "root_shift", "root_shift_error", "ess", "method", "unit", "note"});
    for (const CalibrationTest& test : tests) {
      const auto written = written_bar(test.calibration, 1);
      std::vector<double> numbers{written.low, written.high, test.posterior.q025,
                                  test.posterior.median, test.posterior.q975};
      if (const auto& view = test.without) {
        numbers.insert(numbers.end(), {view->age.q025, view->age.median, view->age.q975,
                                       view->p_value(), test.retest ? test.retest->p_value() : NAN,
                                       root_shift(*view), root_shift_error(*view), view->ess});
      } else {
        numbers.insert(numbers.end(), 8, NAN);
      }
      std::vector<std::string> cells{test.calibration.name, description_of(test.calibration),
                                     verdict_word(test)};
      std::ranges::transform(numbers, std::back_inserter(cells), number_cell);
      cells.insert(cells.end(), {method_word(test), run_.time_unit, test.note});
      text += tsv_line(cells);
    }
    return text;
  }

  std::vector<report::Page::Row> rows(std::span<const CalibrationTest> tests,
                                      const std::string& title, double factor) const {
    std::vector<report::Page::Row> rows{
        {title, "written", "without it", "p", "root moves", "verdict"}};
    for (const CalibrationTest& test : tests) {
      const auto& view = test.without;
      rows.push_back({test.calibration.name, bar_text(written_bar(test.calibration, factor)),
                      view ? bar_text(range_bar(view->age, factor)) : "-",
                      view ? p_text(*view) : "-", view ? root_shift_text(*view) : "-",
                      std::string(verdict_word(test)) + (test.has_poor_rerun() ? "*" : "")});
    }
    return rows;
  }

  std::vector<std::string> sentences(std::span<const CalibrationTest> tests) const {
    using enum CalibrationTest::Verdict;
    constexpr std::size_t kMostNotes = 10;
    std::map<CalibrationTest::Verdict, std::vector<std::string>> names;
    std::vector<std::string> notes;
    const CalibrationTest* weightiest = nullptr;
    const auto weight = [&](const CalibrationTest* test) {
      return test == nullptr ? 0 : std::abs(root_shift(*test->without));
    };
    for (const CalibrationTest& test : tests) {
      std::string name = test.calibration.name;
      if (!test.note.empty() && notes.size() < kMostNotes)
        notes.push_back(fmt::format("{}: {}.", name, test.note));
      if (test.verdict == kConflicts) {
        const OthersView& view = test.retest ? *test.retest : *test.without;
        name += view.older > view.younger ? " (too young)" : " (too old)";
      }
      names[test.verdict].push_back(name);
      if (test.without &&
          weight(&test) > std::max(weight(weightiest), 3 * root_shift_error(*test.without)))
        weightiest = &test;
    }
    std::vector<std::string> said;
    if (names.contains(kConflicts)) {
      said.push_back(fmt::format(
          "In conflict with the rest: {}. About 1 sound calibration in 20 is named by chance.",
          short_list(names[kConflicts], 20)));
    } else if (names.contains(kUnfinished)) {
      said.emplace_back("The tests of the calibrations are not finished.");
    } else if (names.contains(kAgrees)) {
      said.emplace_back("No calibration that was tested conflicts with the rest.");
    }
    if (names.contains(kCleared)) {
      said.push_back(fmt::format("Cleared once the conflicting ones are left out too: {}.",
                                 short_list(names[kCleared], 20)));
    }
    if (weightiest != nullptr) {
      said.push_back(fmt::format(R"(Leaving out "{}" moves the root the most, by {}.)",
                                 weightiest->calibration.name,
                                 root_shift_text(*weightiest->without)));
    }
    said.insert(said.end(), notes.begin(), notes.end());
    if (std::ranges::any_of(tests, &CalibrationTest::has_poor_rerun))
      said.emplace_back("* A rerun has not converged, so this verdict may be wrong.");
    return said;
  }

 private:
  static void add_view(Record& record, const OthersView& view) {
    add_statistics(record, view.age);
    record["ess"] = view.ess;
    record["converged"] = view.converged;
  }

  const Analysis& analysis_;
  const FinishedRun& run_;
  const FinishedRun::Node& root_;
};

std::string tests_figure(std::span<const CalibrationTest> tests, const report::ShownTime& time) {
  report::IntervalPlot plot{"Medians and 95% ranges",
                            time.title("Age"),
                            {"Posterior", "Written", "Posterior without it"}};
  for (const CalibrationTest& test : tests) {
    plot.rows.push_back(
        {test.calibration.name,
         {range_bar(test.posterior, time.factor()), written_bar(test.calibration, time.factor())}});
    if (test.without)
      plot.rows.back().bars.emplace_back(range_bar(test.without->age, time.factor()));
  }
  return plot.svg();
}

}  // namespace

void add_tested_calibrations(Findings& findings, std::span<const CalibrationTest> tests,
                             const Analysis& analysis, const FinishedRun& run) {
  constexpr std::size_t kTerminalRows = 40;
  constexpr std::size_t kPlottedRows = 60;
  constexpr std::size_t kPageRows = 300;
  const auto first = [&](std::size_t most) { return tests.first(std::min(most, tests.size())); };
  const TestWriter writer(analysis, run);
  findings.summary.add_list("calibrations", tests.size(),
                            [&](std::size_t i) { return writer.record(tests[i]); });
  findings.text += text_table(writer.rows(first(kTerminalRows), "calibration (95% ranges)", 1));
  if (tests.size() > kTerminalRows)
    findings.text += fmt::format("and {} more in left-out.tsv\n", tests.size() - kTerminalRows);

  report::Page& page = findings.page;
  const report::ShownTime time(run.time_unit, run.latest_date.has_value());
  page.heading("Each calibration against the rest");
  for (bool is_first = true; const std::string& sentence : writer.sentences(tests))
    std::exchange(is_first, false) ? findings.announce(sentence) : findings.say(sentence);
  page.figure("left-out", tests_figure(first(kPlottedRows), time));
  page.paragraph(fmt::format(
      "Each calibration was left out in turn, and its node was dated by {}the other calibrations. "
      "p is the chance that a sound calibration would disagree with that date as much. One with p "
      "below {} conflicts, unless it agrees once the conflicting ones are left out too. Of the "
      "analyses, {} came from reweighting the run's samples, and the others from running it again.",
      analysis.has_data() ? "the data and " : "", kConflictLevel,
      std::ranges::count_if(tests, &CalibrationTest::is_reweighted)));
  page.table(writer.rows(first(kPageRows), time.title("95% ranges"), time.factor()));
  page.attach("left-out.tsv", writer.file(tests), "has every calibration, with all its figures.");
}

}  // namespace stemcrown
