#include "comparing/compare_command.hpp"

#include <fmt/format.h>

#include "comparing/alternative_runs.hpp"
#include "comparing/bayes_factors.hpp"
#include "comparing/compared_ages.hpp"
#include "comparing/run_differences.hpp"
#include "comparing/tested_calibrations.hpp"
#include "dating/methods.hpp"
#include "results/inspection.hpp"

namespace stemcrown {
namespace {

// As few of the last parts of each path as tell it from the others.
std::vector<std::string> folder_names(const std::vector<std::filesystem::path>& folders) {
  std::vector<std::string> names(folders.size());
  std::vector<std::filesystem::path> rest = folders;
  for (bool is_grown = true; is_grown;) {
    is_grown = false;
    const std::vector<std::string> before = names;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (std::ranges::count(before, before[i]) == 1 || !rest[i].has_filename()) continue;
      names[i] = rest[i].filename().string() + (names[i].empty() ? "" : "/") + names[i];
      rest[i] = rest[i].parent_path();
      is_grown = true;
    }
  }
  return names;
}

std::vector<FinishedRun> read_listed_runs(Config& config, const std::filesystem::path& out) {
  const Settings section = config.settings()["compare"];
  for (const char* key : {"alternatives", "calibrations"}) {
    if (section.has(key)) section[key].fail("needs an analysis to run; remove it, or remove runs");
  }
  const std::vector<Settings> items = section["runs"].items();
  if (items.size() < 2 || items.size() > kMostComparedRuns)
    section["runs"].fail(fmt::format("needs from 2 to {} folders", kMostComparedRuns));
  std::vector<std::filesystem::path> folders;
  for (const Settings& item : items) {
    std::filesystem::path folder = config.context().path(item);
    if (folder.filename() == "summary.json") folder = folder.parent_path();
    if (!is_directory(folder)) {
      throw InputError(folder.string() +
                       " is not a folder of results; give either one config, or several folders");
    }
    if (std::ranges::count(folders, folder) > 0)
      throw InputError(folder.string() + " is given twice; remove one");
    if (std::error_code absent; equivalent(folder, out, absent))
      throw InputError(folder.string() +
                       " is an input, and would be replaced; choose another --out");
    folders.push_back(folder);
  }
  const std::vector<std::string> names = folder_names(folders);
  std::vector<FinishedRun> runs;
  Problems problems;
  for (std::size_t i = 0; i < folders.size(); ++i) {
    if (problems.attempt([&] { runs.push_back(FinishedRun::read(names[i], folders[i])); }) &&
        !runs.back().has_ages())
      problems.add(folders[i].string() + ": its run has no samples yet; go on with `run --resume`");
  }
  problems.raise();
  return runs;
}

void add_comparison(Findings& findings, std::span<const FinishedRun> runs, Listener& listener) {
  if (runs.size() > 1) add_compared_ages(findings, runs, MatchedClades(runs, listener));
  add_runs(findings, runs);
  if (runs.size() > 1) add_run_differences(findings, runs);
}

Outcome conclude(Job& job, Findings& findings, bool is_complete) {
  job.summary.add("converged", is_complete);
  job.write_report(findings.page);
  while (findings.text.ends_with("\n\n")) findings.text.pop_back();
  return {!is_complete, findings.text};
}

Outcome compare_folders(Job& job) {
  const std::vector<FinishedRun> runs = read_listed_runs(job.config, job.request.out);
  for (const FinishedRun& run : runs) {
    if (!run.converged)
      job.listener.warn(run.name +
                        " has NOT converged; go on with `run --resume`, and compare again");
    else if (run.stopped_early)
      job.listener.warn(run.name +
                        " has NOT finished its marginal likelihood; go on with `run --resume`");
  }
  Findings findings{job.summary, report::Page("Comparison of runs")};
  add_comparison(findings, runs, job.listener);
  job.open_folder();
  return conclude(job, findings, std::ranges::all_of(runs, &FinishedRun::is_complete));
}

// All that a config asks `compare` to run, found to be sound.
struct ComparisonPlan {
  ComparisonPlan(Config& config, const Json& as_written)
      : given(config, Analysis::Scope::kPosterior),
        held(with_scale_held(as_written, given)),
        alternatives(plan_alternatives(config, held, given)),
        cases(find_calibration_cases(config, held, given)) {}

  Analysis given;
  Json held;
  std::vector<Alternative> alternatives;
  std::vector<CalibrationCase> cases;
};

Outcome compare_analyses(Job& job, const RunFunction& run) {
  Config& config = job.config;
  const Json as_written = config.settings().json();
  ComparisonPlan plan(config, as_written);
  if (plan.alternatives.size() == 1 && plan.cases.empty()) {
    config.settings()["compare"].fail(
        "there is nothing to compare; list alternatives, or let it test the calibrations");
  }
  job.checkpoint.match("compare", config,
                       {"/mcmc/target_ess", "/mcmc/max_seconds", "/mcmc/samples",
                        "/mcmc/marginal_likelihood", "/prior/", "/compare/", "/$schema"});
  job.tell();
  job.listener.note(describe_analysis(plan.given, config));
  job.open_folder();
  if (!job.folder.resumes()) {
    remove_earlier_runs(job);
    job.checkpoint.write(nullptr);
  }
  Schedule schedule(job.listener, plan.given.sampler_options().max_seconds);
  const std::vector<FinishedRun> runs =
      run_alternatives(plan.alternatives, !plan.cases.empty(), job, run, schedule);

  Findings findings{job.summary, report::Page("How much the dates depend on the choices")};
  findings.page.paragraph("As given: " + describe_analysis(plan.given, config));
  add_comparison(findings, runs, job.listener);
  bool is_complete = runs.size() == plan.alternatives.size() &&
                     std::ranges::all_of(runs, &FinishedRun::is_complete);
  if (!plan.cases.empty() && !runs.empty() && runs[0].name == plan.alternatives[0].name) {
    const std::vector<CalibrationTest> tests =
        cross_examine(std::move(plan.cases), job, plan.held, plan.given, runs[0], schedule);
    add_tested_calibrations(findings, tests, plan.given, runs[0]);
    if (const auto open = std::ranges::count_if(tests, std::not_fn(&CalibrationTest::is_settled))) {
      job.listener.warn(fmt::format(
          "the tests of {} of the {} calibrations are NOT finished{}", open, tests.size(),
          schedule.is_over() ? "; go on with --resume" : ", as their reruns did not converge"));
      is_complete = false;
    }
  }
  // The defaults that this clock took would not suit the others, so they must not be recorded.
  Json& recorded = config.settings().json();
  for (const char* key : {"clock", "tree_prior"}) {
    recorded.erase(key);
    if (as_written.contains(key)) recorded[key] = as_written[key];
  }
  return conclude(job, findings, is_complete && !schedule.cancelled());
}

void check_comparison(Inspection& found) {
  if (!found.has("compare")) return;
  // Only its problems are new.
  Config copy(found.job.config, found.as_written);
  const bool is_sound = found.job.problems.found().empty();
  found.job.problems.attempt([&] {
    if (copy.section("compare", compare_options()).has("runs")) {
      found.say(fmt::format("compare: {} finished runs", read_listed_runs(copy, {}).size()));
    } else if (is_sound) {
      const ComparisonPlan plan(copy, found.as_written);
      for (const Alternative& one : plan.alternatives) found.say("compare runs: " + one.name);
      for (const CalibrationCase& one : plan.cases) found.say("compare leaves out: " + one.name);
    }
  });
}

}  // namespace

Request with_runs_as_config(Request request) {
  if (request.runs.empty()) return request;
  if (request.runs.size() == 1) {
    throw InputError(fmt::format(
        "{} is one folder; give two or more, or give its config to try alternatives to it",
        request.runs[0].string()));
  }
  Json folders = Json::array();
  for (const std::filesystem::path& folder : request.runs) {
    if (std::error_code error; !exists(folder, error))
      throw InputError(fmt::format("there is no folder {}", folder.string()));
    folders.push_back(folder.string());
  }
  request.config = "the command line";
  // Nothing is drawn, so a random seed would only make equal results differ.
  request.text = dump_json(with_lasting_paths(Json{{"compare", {{"runs", folders}}}, {"seed", 0}}));
  return request;
}

Outcome compare(Job& job, const RunFunction& run) {
  return job.config.section("compare", compare_options()).has("runs") ? compare_folders(job)
                                                                      : compare_analyses(job, run);
}

CommandSpec compare_spec() {
  return {.name = "compare",
          .description = "Set runs side by side, or try other clocks and test each calibration.",
          .run = nullptr,
          .keys = {{Option{"compare", Option::Type::kObject, "What `compare` tries."}.holding(
                       "compare")},
                   {{"compare", compare_options()}}},
          .check = check_comparison,
          .more_files = R"((comparison|left-out)\.tsv)",
          .can_resume = true};
}

}  // namespace stemcrown
