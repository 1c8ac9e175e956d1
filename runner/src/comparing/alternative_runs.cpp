#include "comparing/alternative_runs.hpp"

#include <fmt/format.h>

#include <numeric>

namespace stemcrown {
namespace {

constexpr const char* kRunsFolder = "runs";

std::string without_figures(std::string text) {
  std::erase_if(text, [](char c) { return c == '.' || (c >= '0' && c <= '9'); });
  return text;
}

// The runs' warnings mostly repeat one another, but for their figures.
void pass_on_warnings(std::span<const FinishedRun> runs, WarningLog& log) {
  const std::set<std::string> told(log.warnings().begin(), log.warnings().end());
  std::set<std::string> earlier;
  for (const FinishedRun& run : runs) {
    for (const std::string& warning : run.warnings) {
      if (!told.contains(warning) &&
          (!run.is_complete() || !earlier.contains(without_figures(warning))))
        log.warn(run.name + ": " + warning);
    }
    for (const std::string& warning : run.warnings) earlier.insert(without_figures(warning));
  }
}

}  // namespace

void remove_earlier_runs(Job& job) {
  std::error_code ignored;
  std::vector<std::filesystem::path> folders;
  for (const auto& entry : std::filesystem::directory_iterator(job.folder / kRunsFolder, ignored)) {
    if (entry.is_directory() && !entry.is_symlink()) folders.push_back(entry.path());
  }
  for (const std::filesystem::path& folder : folders) {
    const Request request{.config = {}, .out = folder, .overwrite = job.request.overwrite};
    ResultFolder(request).open(job.config);
    // Each goes only if it is now empty.
    std::filesystem::remove(folder / "report-figures", ignored);
    std::filesystem::remove(folder, ignored);
  }
}

std::vector<FinishedRun> run_alternatives(std::span<const Alternative> alternatives,
                                          bool more_follows, Job& job, const RunFunction& run,
                                          Schedule& schedule) {
  const std::size_t reserve = more_follows ? 2 : 0;
  std::vector<std::optional<Outcome>> outcomes(alternatives.size());
  const auto folder_of = [&](std::size_t i) {
    return job.folder / kRunsFolder / alternatives[i].folder;
  };
  std::vector<std::size_t> open(alternatives.size());
  std::iota(open.begin(), open.end(), 0);
  // Under a time limit each has an equal share, and then those that need more have what is left.
  for (int pass = 0; pass < (schedule.seconds_for(1) ? 2 : 1); ++pass) {
    schedule.begin_phase();
    for (std::size_t k = 0; k < open.size() && !schedule.is_over(); ++k) {
      const std::size_t i = open[k];
      Json json = alternatives[i].config;
      if (const auto seconds = schedule.seconds_for(open.size() - k + reserve)) {
        Json& limit = json["mcmc"]["max_seconds"];
        limit = limit.is_number() ? std::min(*seconds, limit.get<double>()) : *seconds;
      }
      schedule.begin(fmt::format("run {} of {}{}: {}", i + 1, alternatives.size(),
                                 pass > 0 ? " goes on" : "", alternatives[i].name),
                     open.size() - k - 1);
      const bool resumes = job.folder.resumes() || pass > 0;
      outcomes[i] = run({.config = job.request.config,
                         .out = folder_of(i),
                         .threads = job.request.threads,
                         .overwrite = !resumes,
                         .resume = resumes,
                         .text = dump_json(json)},
                        schedule);
    }
    std::erase_if(open, [&](std::size_t i) { return outcomes[i] && !outcomes[i]->stopped_early; });
  }

  std::vector<FinishedRun> runs;
  std::vector<std::string> missing;
  for (std::size_t i = 0; i < alternatives.size(); ++i) {
    const Alternative& alternative = alternatives[i];
    std::optional<FinishedRun> found;
    if (outcomes[i] && exists(folder_of(i) / "summary.json"))
      found = FinishedRun::read(alternative.name, folder_of(i));
    if (!found || !found->has_ages()) {
      missing.push_back(alternative.name);
      continue;
    }
    found->why_no_evidence = alternative.why_no_evidence;
    found->stopped_early = outcomes[i]->stopped_early;
    runs.push_back(std::move(*found));
  }
  pass_on_warnings(runs, job.listener);
  if (!missing.empty()) {
    job.listener.warn(fmt::format("stopped before there were samples of: {}. Go on with --resume",
                                  short_list(missing)));
  }
  return runs;
}

}  // namespace stemcrown
