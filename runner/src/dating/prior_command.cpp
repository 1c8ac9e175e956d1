#include "dating/prior_command.hpp"

#include <fmt/format.h>

#include "dating/age_tables.hpp"
#include "dating/clade_results.hpp"
#include "dating/methods.hpp"
#include "dating/prior_ages.hpp"
#include "results/job.hpp"
#include "stemcrown/core/parallel.hpp"
#include "stemcrown/io/output/nexus_trees.hpp"

namespace stemcrown {
namespace {

// Each batch has a random stream of its own, so the threads do not change the draws.
bool write_draws(const PriorAges& prior, const Analysis& analysis, std::int64_t draws,
                 std::uint64_t seed, const Request& request, const ResultFolder& folder,
                 Listener& listener) {
  constexpr std::int64_t kNodesPerBatch = 20'000;
  const std::int64_t batch =
      std::clamp<std::int64_t>(kNodesPerBatch / analysis.tree().tip_count(), 1, 256);
  const TreeFormatter formatter(analysis.tree(), analysis.input().tip_names());
  TreeLog file(folder / "draws.trees", formatter);
  std::vector<std::string> texts(request.threads == 1 ? 1 : 4 * request.threads);
  const auto at_once = static_cast<std::int64_t>(texts.size());
  std::int64_t first = 0;
  for (; first * batch < draws && !listener.cancelled(); first += at_once) {
    parallel_for(static_cast<int>(at_once), request.threads, [&](int i) {
      Rng rng = make_rng(seed, first + i);
      texts[i].clear();
      for (std::int64_t k = (first + i) * batch; k < std::min(draws, (first + i + 1) * batch);
           ++k) {
        prior.draw(texts[i], k, draws, rng);
      }
    });
    for (const std::string& text : texts) file.append(text);
    listener.count("draws", std::min(draws, (first + at_once) * batch), draws);
  }
  file.close();
  return first * batch >= draws;
}

Outcome compute_prior(Job& job) {
  Config& config = job.config;
  const Settings settings = config.section("prior", prior_options());
  const Analysis analysis(config, Analysis::Scope::kPrior);
  job.tell();
  job.listener.note(describe_analysis(analysis, config));

  std::optional<DatingReport> page;
  PriorAges nodes(analysis, config, job.request.threads, job.listener, &page);
  if (nodes.summaries.empty()) return {true, {}};
  const AveragedPrior* prior = nodes.averaged();
  const AveragedPrior::Accuracy accuracy = nodes.calibrated.accuracy;
  const CalibrationReport calibrations(analysis, config, std::move(nodes.calibrated), prior,
                                       job.request.threads);
  calibrations.tell(job.listener);
  // The tail then goes on beyond the end of a flat origin's range.
  constexpr double kWidestSpread = 20;
  if (const Summary& root = nodes.summaries.back();
      analysis.written().has_flat_origin() && root.sd > kWidestSpread * root.median) {
    job.listener.warn(
        "the root's prior has so long a tail that the ages have no mean or sd; read their medians "
        "and intervals, or give the birth rate a narrower prior");
  }

  Outcome outcome{!nodes.is_complete(), age_table(nodes.shown(), config, nodes.summaries) +
                                            fossil_table(analysis, nodes.fossils) + "\n" +
                                            calibrations.table({})};
  if (const std::string omission = calibrations.omission(); !omission.empty()) {
    outcome.table = "NOT the whole prior: " + omission + "\n\n" + outcome.table;
  }
  if (prior == nullptr) {
    outcome.table.insert(0, fmt::format("This prior is sampled, not exact{}.\n\n",
                                        nodes.is_complete() ? "" : ", and has NOT converged"));
  } else if (prior->exact() == nullptr) {
    if (accuracy.error() <= AveragedPrior::kMostError)
      job.listener.note(describe_accuracy(accuracy));
  } else if (analysis.written().origin()) {
    // Under `matched` too, it is that of the calibrations as written.
    const double log_probability =
        !analysis.tree_prior().written
            ? prior->exact()->log_probability()
            : ExactPrior(analysis.written(), prior->central_model()).log_probability();
    if (std::isfinite(log_probability)) {
      job.summary.add("log_probability", log_probability);
      outcome.table += fmt::format("\nlog probability of the tree and its calibrations: {:.10g}\n",
                                   log_probability);
    }
  }
  job.summary.add_list("nodes", nodes.summaries.size(), [&](std::size_t i) {
    Record record = node_record(nodes.shown(), analysis.tree().tip_count() + static_cast<int>(i),
                                nodes.summaries[i]);
    record["cdf"] = nodes.cdfs[i];
    record["density"] = nodes.densities[i];
    return record;
  });
  add_tip_ages(job.summary, analysis, nodes.fossils);
  calibrations.add_to(job.summary, nodes.shown(), {});
  if (nodes.sampled() != nullptr) add_clades(job.summary, analysis, *nodes.sampled());

  job.open_folder();
  write_summary_tree(job.folder, nodes.shown(), nodes.summaries, {}, nodes.fossils);
  page->show_fossils(nodes.fossils);
  job.write_report(page->of_prior(nodes.summaries, calibrations, nodes.sampled()));
  if (const int draws = settings["draws"].integer(); draws > 0) {
    outcome.stopped_early |=
        !write_draws(nodes, analysis, draws, config.seed(), job.request, job.folder, job.listener);
  }
  return outcome;
}

}  // namespace

CommandSpec prior_spec() {
  using enum Option::Type;
  return {.name = "prior",
          .description = "Compute the prior of every node's age, exactly where that is possible.",
          .run = compute_prior,
          .keys = {{Option{"prior", kObject, "What `prior` reports."}.holding("prior")},
                   {{"prior", prior_options()}}}};
}

}  // namespace stemcrown
