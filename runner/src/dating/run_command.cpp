#include "dating/run_command.hpp"

#include <fmt/format.h>

#include "dating/age_tables.hpp"
#include "dating/chain_files.hpp"
#include "dating/clade_results.hpp"
#include "dating/dating_check.hpp"
#include "dating/dating_report.hpp"
#include "dating/hessian_output.hpp"
#include "dating/marginal_likelihood.hpp"
#include "dating/methods.hpp"
#include "dating/pruned_tree.hpp"
#include "dating/run_verdict.hpp"
#include "dating/stage_watch.hpp"
#include "results/job.hpp"

namespace stemcrown {
namespace {

using Ending = SamplerResult::Ending;

void add_mixing(Record& record, const Mixing& mixing) {
  record["ess"] = mixing.ess_bulk;
  record["ess_tail"] = mixing.ess_tail;
  record["rhat"] = mixing.rhat;
}

void add_chain_results(SummaryFile& file, const Analysis& analysis, const Posterior& posterior) {
  const SamplerResult& result = posterior.result;
  const int tips = analysis.tree().tip_count();
  file.add("has_data", analysis.has_data());
  file.add("converged", result.converged);
  file.add("sampling", {{"samples_per_chain", result.traces.sample_count()},
                        {"thinning", result.thinning},
                        {"warm_up_rounds", result.warm_up_rounds}});
  file.add_list("nodes", posterior.ages.size(), [&](std::size_t i) {
    Record record = node_record(posterior.shown, tips + static_cast<int>(i), posterior.ages[i]);
    add_mixing(record, result.mixing[posterior.age_columns[i]]);
    return record;
  });
  add_tip_ages(file, analysis, posterior.fossils);
  add_clades(file, analysis, posterior);
  Record parameters = Record::object();
  for (const int column : posterior.parameter_columns) {
    Record& record = parameters[result.traces.name(column)];
    add_statistics(record, posterior.summaries[column]);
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

Outcome date_tree(Job& job) {
  Config& config = job.config;
  Analysis analysis(config, Analysis::Scope::kPosterior);
  StageWatch watch(job.listener, analysis.sampler_options().max_seconds);
  job.checkpoint.match("run", config,
                       {"/mcmc/target_ess", "/mcmc/max_seconds", "/mcmc/samples",
                        "/mcmc/marginal_likelihood", "/prior/", "/compare/", "/$schema"});
  check_hessian_output(analysis, config, job.request, job.folder);
  std::optional<PathsToPrior> paths;
  if (analysis.marginal_error()) paths.emplace(analysis);
  if (job.folder.resumes()) job.listener.note("going on from the checkpoint");
  job.tell();
  job.listener.note(describe_analysis(analysis, config));
  const auto calibrations =
      CalibrationReport::compute(analysis, config, job.request.threads, job.listener);
  calibrations.tell(job.listener);
  if (analysis.needs_fit()) {
    job.listener.note("fitting branch lengths for the approximate likelihood");
    const auto fit = [&](const Pulse& pulse) { analysis.fit(config, job.request.threads, pulse); };
    if (job.request.cluster->any(!watch.attend(fit))) {
      watch.explain("the fit is unfinished, and nothing was written. Each run repeats the fit");
      return {true, {}};
    }
    job.tell();
  }

  SamplerOptions options = analysis.sampler_options();
  options.max_seconds = watch.seconds_left();
  options.threads = job.request.threads;
  options.verify = job.request.verify;
  options.cluster = job.request.cluster;
  ChainFiles files(
      analysis, *job.request.cluster, job.folder, [&] { job.open_folder(); }, job.checkpoint);
  const Posterior posterior(analysis, options, {&files, &job.listener, &files});
  files.close();

  const SamplerResult& result = posterior.result;
  const int tips = analysis.tree().tip_count();
  const std::vector<Summary>& ages = posterior.ages;
  if (analysis.has_data()) calibrations.tell_conflicts(posterior, job.listener);
  add_chain_results(job.summary, analysis, posterior);
  report_peaks(result, job.summary, job.listener);
  if (!ages.empty()) calibrations.add_to(job.summary, posterior.shown, posterior.kept_ages);
  write_approximations(analysis, job.folder, job.summary);
  Outcome outcome{result.ending == Ending::kCancelled ||
                      (!result.converged && result.ending != Ending::kSamplesDone),
                  {}};
  const std::string verdict = verdict_text(result, options);
  result.converged ? job.listener.note(verdict) : job.listener.warn(verdict);
  std::string marginal;
  if (paths && outcome.stopped_early) {
    job.listener.warn("the marginal likelihood is unknown, since the run has not converged");
  } else if (paths) {
    options.max_seconds = watch.seconds_left();
    const auto [is_reached, text] = estimate_marginal_likelihood(
        *paths, *analysis.marginal_error(), watching_clades(options, analysis), job);
    outcome.stopped_early = !is_reached;
    marginal = text;
  }
  if (result.traces.sample_count() > 0) {
    const std::vector<double> rates =
        files.mean_rates(result.traces.sample_count(), posterior.shown);
    write_summary_tree(job.folder, posterior.shown, ages, rates, posterior.fossils);
    write_pruned_tree(job.folder, analysis, posterior);
    DatingReport page(analysis, posterior.shown, config);
    page.show_fossils(posterior.fossils);
    for (int i = 0; i < tips - 1; ++i) {
      page.offer_density(tips + i, [&] {
        return report::density_curve(result.traces.traces(posterior.age_columns[i]));
      });
    }
    report::Page whole = page.of_run(posterior, rates, calibrations, verdict);
    if (!marginal.empty()) {
      whole.heading("Marginal likelihood");
      whole.paragraph(marginal);
    }
    job.write_report(whole);
    outcome.table = age_table(posterior.shown, config, ages, "      ESS  R-hat", [&](int v) {
      const Mixing& mixing = result.mixing[posterior.age_columns[v - tips]];
      return fmt::format(" {:>8.0f} {:>6.3f}", mixing.ess_bulk, mixing.rhat);
    });
    outcome.table +=
        fossil_table(analysis, posterior.fossils) + "\n" + calibrations.table(posterior.kept_ages);
    for (const int column : posterior.parameter_columns) {
      if (result.traces.name(column) != "autocorrelation" || !analysis.has_data()) continue;
      const Summary& share = posterior.summaries[column];
      outcome.table += fmt::format(
          "\nOf the variation in rate, {:.0f}% is inherited (95% HPD {:.0f} to {:.0f}%).\n",
          100 * share.mean, 100 * share.hpd_low, 100 * share.hpd_high);
    }
    if (!marginal.empty()) outcome.table += "\n" + marginal + "\n";
    if (!analysis.has_data()) outcome.table.insert(0, std::string(kNoData) + "\n\n");
  }
  return outcome;
}

}  // namespace

CommandSpec run_spec() {
  using enum Option::Type;
  return {
      .name = "run",
      .description = "Date the tree by MCMC. Without data, sample the prior.",
      .run = date_tree,
      .keys = {{Option{"clock", kObject, "How rates vary among branches."}.holding("clock"),
                Option{"factors", kList, "Further terms of the posterior, such as traits."}.holding(
                    "factor"),
                Option{"mcmc", kObject, "How long `run` samples."}.holding("mcmc")},
               {{"mcmc", mcmc_options()}}},
      .check = check_dating,
      .can_resume = true,
      .uses_cluster = true};
}

}  // namespace stemcrown
