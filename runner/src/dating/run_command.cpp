#include <fmt/format.h>

#include "dating/approximation.hpp"
#include "dating/chain_files.hpp"
#include "dating/dating_report.hpp"
#include "dating/methods.hpp"
#include "dating/run_verdict.hpp"
#include "stemcrown/commands/commands.hpp"
#include "stemcrown/core/parallel.hpp"

namespace stemcrown {
namespace {

using Ending = SamplerResult::Ending;

void add_mixing(Record& record, const Mixing& mixing) {
  record["ess"] = mixing.ess_bulk;
  record["ess_tail"] = mixing.ess_tail;
  record["rhat"] = mixing.rhat;
}

void add_chain_results(SummaryFile& file, const Analysis& analysis, const SamplerResult& result,
                       std::span<const Summary> summaries) {
  const int tips = analysis.tree().tip_count();
  file.add("has_data", analysis.has_data());
  file.add("converged", result.converged);
  file.add("sampling", {{"samples_per_chain", result.traces.sample_count()},
                        {"thinning", result.thinning},
                        {"warm_up_rounds", result.warm_up_rounds}});
  file.add_list("nodes", tips - 1, [&](std::size_t i) {
    Record record = node_record(analysis, tips + static_cast<int>(i), summaries[i]);
    add_mixing(record, result.mixing[i]);
    return record;
  });
  Record parameters = Record::object();
  for (int column = tips - 1; column < result.traces.column_count(); ++column) {
    Record& record = parameters[result.traces.name(column)];
    add_statistics(record, summaries[column]);
    add_mixing(record, result.mixing[column]);
  }
  file.add("parameters", parameters);
  Record moves = Record::object();
  for (const MoveRecord& move : result.moves) {
    std::string key = move.name;
    while (moves.contains(key)) key += "'";
    moves[key] = {{"frequency", move.frequency},
                  {"proposals", move.proposals},
                  {"acceptances", move.acceptances},
                  {"seconds", move.seconds}};
  }
  file.add("moves", moves);
}

}  // namespace

Outcome run_command(const Request& request, const Registry& registry, Listener& caller) {
  ResultFolder folder(request, /*can_resume=*/true);
  Checkpoint checkpoint(request, folder);
  Config config(request, registry, checkpoint.config_options());
  Listener& listener = config.listen(caller);
  Analysis analysis(config, Analysis::Scope::kPosterior);
  checkpoint.match(
      "run", config,
      {"/mcmc/target_ess", "/mcmc/max_seconds", "/mcmc/samples", "/prior/", "/$schema"});
  check_hessian_output(analysis, config, request, folder);
  if (folder.resumes()) listener.note("going on from the checkpoint");
  config.tell(listener);
  listener.note(describe_analysis(analysis, config));
  const auto calibrations = CalibrationReport::compute(analysis, config, request.threads, listener);
  calibrations.tell(listener);
  if (analysis.needs_fit()) {
    listener.note("fitting branch lengths for the approximate likelihood");
    analysis.fit(config, request.threads);
    config.tell(listener);
  }

  SamplerOptions options = analysis.sampler_options();
  options.threads = request.threads;
  options.verify = request.verify;
  options.cluster = request.cluster;
  ChainFiles files(
      analysis, *request.cluster, folder, [&] { folder.open(config); }, checkpoint);
  const SamplerResult result = run_sampler([&](Model& model) { analysis.build(model); }, options,
                                           {&files, &listener, &files});
  files.close();

  std::vector<Summary> summaries(result.traces.column_count());
  parallel_for(result.traces.column_count(), request.threads,
               [&](int column) { summaries[column] = summarise(result.traces.traces(column)); });
  const int tips = analysis.tree().tip_count();
  const auto ages = std::span(summaries).first(tips - 1);
  if (analysis.has_data()) calibrations.tell_conflicts(result.traces, listener);
  SummaryFile file("run", config);
  add_chain_results(file, analysis, result, summaries);
  report_peaks(result, file, listener);
  calibrations.add_to(file, ages);
  write_approximations(analysis, folder, file);
  Outcome outcome{result.ending == Ending::kCancelled ||
                      (!result.converged && result.ending != Ending::kSamplesDone),
                  {}};
  const std::string verdict = verdict_text(result, options);
  result.converged ? listener.note(verdict) : listener.warn(verdict);
  if (result.traces.sample_count() > 0) {
    write_summary_tree(folder, analysis, ages, files.mean_rates(result.traces.sample_count()));
    DatingReport page(analysis, config);
    for (int i = 0; i < tips - 1; ++i) {
      page.offer_density(tips + i, [&] { return report::density_curve(result.traces.traces(i)); });
    }
    folder.write(page.of_run(result, summaries, calibrations, verdict), config);
    outcome.table = age_table(analysis, config, ages, "      ESS  R-hat", [&](int v) {
      return fmt::format(" {:>8.0f} {:>6.3f}", result.mixing[v - tips].ess_bulk,
                         result.mixing[v - tips].rhat);
    });
    outcome.table += "\n" + calibrations.table(ages);
    if (!analysis.has_data()) outcome.table.insert(0, std::string(kNoData) + "\n\n");
  }
  file.write(folder);
  return outcome;
}

}  // namespace stemcrown
