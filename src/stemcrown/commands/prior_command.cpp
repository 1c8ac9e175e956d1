#include <fmt/format.h>

#include "stemcrown/commands/commands.hpp"
#include "stemcrown/commands/dating_report.hpp"
#include "stemcrown/commands/methods.hpp"
#include "stemcrown/core/parallel.hpp"
#include "stemcrown/io/output/nexus_trees.hpp"

namespace stemcrown {
namespace {

// What is reported of every internal node.
struct NodeDistributions {
  std::vector<Summary> summaries;
  std::vector<std::vector<double>> cdfs;
  std::vector<std::vector<double>> densities;
  double mean_error = 0;  // Relative. Both are the greatest of any node.
  double cdf_error = 0;

  double error() const { return std::max(mean_error, cdf_error); }
};

// Of an average over rates.
constexpr double kLargeError = 0.02;

// Whether four times the points would still take only seconds, and a modest memory.
bool can_refine(const AveragedPrior& prior) {
  const double pieces = static_cast<double>(prior.point(0).piece_count()) +
                        2.0 * prior.calibrated().tree().tip_count();
  return prior.point_count() <= 1024 && prior.point_count() * pieces < 7e5;
}

NodeDistributions describe_nodes(const AveragedPrior& prior, const Tree& tree,
                                 const std::vector<double>& ages, DatingReport& page, int threads) {
  const int count = tree.tip_count() - 1;
  NodeDistributions nodes{std::vector<Summary>(count), std::vector<std::vector<double>>(count),
                          std::vector<std::vector<double>>(count)};
  std::vector<AveragedPrior::Error> errors(count);
  prior.for_each_marginal(
      Nodes::kAll, threads, [&](int v, const AveragedPrior::Marginal& marginal) {
        const int i = v - tree.tip_count();
        const AgeDistribution distribution = marginal.mixed();
        nodes.summaries[i] = summarise(distribution);
        errors[i] = marginal.error(distribution);
        page.offer_density(v, [&] { return report::density_curve(distribution); });
        for (const double age : ages) {
          nodes.cdfs[i].push_back(distribution.cdf(age));
          nodes.densities[i].push_back(distribution.pdf(age));
        }
      });
  for (const AveragedPrior::Error& error : errors) {
    nodes.mean_error = std::max(nodes.mean_error, error.mean);
    nodes.cdf_error = std::max(nodes.cdf_error, error.cdf);
  }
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

Outcome prior_command(const Request& request, const Registry& registry, Listener& listener) {
  ResultFolder folder(request);
  Config config(request, registry);
  Settings settings = config.section("prior", prior_options());
  const std::vector<double> ages = settings["cdf_ages"].numbers();
  const Analysis analysis(config, Analysis::Scope::kPrior);
  config.tell(listener);
  listener.note(describe_analysis(analysis, config));

  const TreePriorSpec& spec = analysis.tree_prior();
  AveragedPrior prior(spec, settings.has("rate_points") ? settings["rate_points"].integer() : 0,
                      request.threads);
  DatingReport page(analysis, config);
  NodeDistributions nodes = describe_nodes(prior, analysis.tree(), ages, page, request.threads);
  while (!settings.has("rate_points") && nodes.error() > kLargeError / 2 && can_refine(prior)) {
    prior.set_points(4 * prior.point_count(), request.threads);
    nodes = describe_nodes(prior, analysis.tree(), ages, page, request.threads);
  }
  const CalibrationReport calibrations(analysis, prior, request.threads);
  calibrations.tell(listener);

  Outcome outcome{false,
                  age_table(analysis, config, nodes.summaries) + "\n" + calibrations.table({})};
  SummaryFile file("prior", config);
  if (prior.point_count() > 1) {
    settings.fill("rate_points", std::to_string(prior.point_count()));
    file.add("rate_average", {{"points", prior.point_count()},
                              {"mean_error", nodes.mean_error},
                              {"cdf_error", nodes.cdf_error}});
    (listener.*(nodes.error() > kLargeError ? &Listener::warn : &Listener::note))(fmt::format(
        "averaged over {} values of the estimated rates; the error is about {:.1g} of a mean and "
        "{:.1g} in a distribution function (prior.rate_points lowers it)",
        prior.point_count(), nodes.mean_error, nodes.cdf_error));
  } else if (analysis.written().origin()) {
    // Under `matched` too, it is that of the calibrations as written.
    const double log_probability =
        spec.calibrated.get() == &analysis.written()
            ? prior.point(0).log_probability()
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
  folder.write(page.of_prior(nodes.summaries, calibrations));
  if (const int draws = settings["draws"].integer(); draws > 0) {
    outcome.stopped_early =
        !write_draws(prior, analysis, draws, config.seed(), request, folder, listener);
  }
  file.write(folder);
  return outcome;
}

}  // namespace stemcrown
