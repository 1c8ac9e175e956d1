#include <fmt/format.h>

#include <numeric>

#include "dating/dating_report.hpp"
#include "dating/methods.hpp"
#include "stemcrown/commands/commands.hpp"
#include "stemcrown/core/parallel.hpp"
#include "stemcrown/io/output/nexus_trees.hpp"

namespace stemcrown {
namespace {

// What is reported of every internal node.
struct NodeDistributions {
  std::vector<Summary> summaries;
  std::vector<std::vector<double>> cdfs;
  std::vector<std::vector<double>> densities;
  std::map<int, AgeDistribution> calibrated;
  AveragedPrior::Accuracy accuracy{};
};

NodeDistributions describe_nodes(AveragedPrior& prior, const Analysis& analysis,
                                 const std::vector<double>& ages, DatingReport& page) {
  const int tips = analysis.tree().tip_count();
  NodeDistributions nodes{std::vector<Summary>(tips - 1),
                          std::vector<std::vector<double>>(tips - 1),
                          std::vector<std::vector<double>>(tips - 1),
                          {}};
  for (const int v : calibrated_nodes(analysis.written())) nodes.calibrated.emplace(v, 0.0);
  std::vector<int> internal(tips - 1);
  std::iota(internal.begin(), internal.end(), tips);
  nodes.accuracy = prior.for_each_marginal(internal, [&](int v, const AgeDistribution& marginal) {
    nodes.summaries[v - tips] = summarise(marginal);
    page.offer_density(v, [&] { return report::density_curve(marginal); });
    for (const double age : ages) {
      nodes.cdfs[v - tips].push_back(marginal.cdf(age));
      nodes.densities[v - tips].push_back(marginal.pdf(age));
    }
    if (const auto slot = nodes.calibrated.find(v); slot != nodes.calibrated.end())
      slot->second = marginal;
  });
  return nodes;
}

// Each batch has a random stream of its own, so the threads do not change the draws.
bool write_draws(const AveragedPrior& prior, const Analysis& analysis, std::int64_t draws,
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
        formatter.format_sample(texts[i], k, prior.draw(rng), {});
      }
    });
    for (const std::string& text : texts) file.append(text);
  }
  file.close();
  return first * batch >= draws;
}

}  // namespace

Outcome prior_command(const Request& request, const Registry& registry, Listener& caller) {
  ResultFolder folder(request);
  Config config(request, registry);
  Listener& listener = config.listen(caller);
  Settings settings = config.section("prior", prior_options());
  const std::vector<double> ages = settings["cdf_ages"].numbers();
  const Analysis analysis(config, Analysis::Scope::kPrior);
  config.tell(listener);
  listener.note(describe_analysis(analysis, config));

  const TreePriorSpec& spec = analysis.tree_prior();
  AveragedPrior prior(
      spec, {.threads = request.threads,
             .points = settings.has("rate_points") ? settings["rate_points"].integer() : 0,
             .spare_work = 1.5e5,
             .cancelled = [&] { return listener.cancelled(); }});
  DatingReport page(analysis, config);
  NodeDistributions nodes = describe_nodes(prior, analysis, ages, page);
  const CalibrationReport calibrations(analysis, config, prior, std::move(nodes.calibrated),
                                       nodes.accuracy, request.threads);
  calibrations.tell(listener);

  const bool is_rough = nodes.accuracy.error() > AveragedPrior::kMostError;
  Outcome outcome{is_rough && !settings.has("rate_points"),
                  age_table(analysis, config, nodes.summaries) + "\n" + calibrations.table({})};
  if (const std::string omission = calibrations.omission(); !omission.empty()) {
    outcome.table = "NOT the whole prior: " + omission + "\n\n" + outcome.table;
  }
  SummaryFile file("prior", config);
  if (prior.exact() == nullptr) {
    if (!is_rough) listener.note(describe_accuracy(nodes.accuracy));
  } else if (analysis.written().origin()) {
    // Under `matched` too, it is that of the calibrations as written.
    const double log_probability =
        spec.calibrated.get() == &analysis.written()
            ? prior.exact()->log_probability()
            : ExactPrior(analysis.written(), prior.central_model()).log_probability();
    if (std::isfinite(log_probability)) {
      file.add("log_probability", log_probability);
      outcome.table += fmt::format("\nlog probability of the tree and its calibrations: {:.10g}\n",
                                   log_probability);
    }
  }
  file.add_list("nodes", nodes.summaries.size(), [&](std::size_t i) {
    Record record = node_record(analysis, analysis.tree().tip_count() + static_cast<int>(i),
                                nodes.summaries[i]);
    record["cdf"] = nodes.cdfs[i];
    record["density"] = nodes.densities[i];
    return record;
  });
  calibrations.add_to(file, {});

  folder.open(config);
  write_summary_tree(folder, analysis, nodes.summaries, {});
  folder.write(page.of_prior(nodes.summaries, calibrations), config);
  if (const int draws = settings["draws"].integer(); draws > 0) {
    outcome.stopped_early |=
        !write_draws(prior, analysis, draws, config.seed(), request, folder, listener);
  }
  file.write(folder);
  return outcome;
}

}  // namespace stemcrown
