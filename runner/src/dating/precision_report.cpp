#include "dating/precision_report.hpp"

#include <fmt/format.h>

#include "dating/age_tables.hpp"
#include "dating/sampled_prior.hpp"

namespace stemcrown {
namespace {

constexpr std::size_t kMostNodePriors = 120;

// The nodes to show besides those whose priors are `known`, in increasing order. A marginal costs
// one step for each node above it, so those count too.
std::vector<int> further_prior_nodes(const Analysis& analysis, const Posterior& posterior,
                                     const std::map<int, Summary>& known) {
  constexpr int kMostSteps = 3 * kMostNodePriors;
  const Tree& tree = analysis.tree();
  std::vector<int> wanted(tree.internal_nodes().begin(), tree.internal_nodes().end());
  std::erase_if(wanted, [&](int v) { return known.contains(v) || !analysis.has_column(v); });
  std::ranges::stable_sort(wanted, std::greater(), [&](int v) {
    return std::tuple(v == tree.root(), is_named(posterior.shown, posterior.shown.node_of[v]),
                      tree.tips_below(v));
  });
  wanted.resize(std::min(wanted.size(), kMostNodePriors - std::min(kMostNodePriors, known.size())));
  std::set<int> reached{kNoNode};
  std::vector<int> nodes;
  for (const int v : wanted) {
    std::vector<int> path;
    for (int w = v; !reached.contains(w) && std::ssize(path) <= kMostSteps; w = tree.parent(w))
      path.push_back(w);
    if (std::ssize(reached) + std::ssize(path) > kMostSteps) continue;
    reached.insert(path.begin(), path.end());
    nodes.push_back(v);
  }
  std::ranges::sort(nodes);
  return nodes;
}

// As well as a figure needs them.
void add_rough_priors(const Analysis& analysis, std::span<const int> nodes,
                      std::map<int, Summary>& priors) {
  if (nodes.empty()) return;
  if (analysis.tree_prior().is_exact()) {
    constexpr int kRatePoints = 32;
    AveragedPrior(analysis.tree_prior(), {.points = kRatePoints})
        .for_each_marginal(
            nodes, [&](int v, const AgeDistribution& prior) { priors[v] = summarise(prior); });
    return;
  }
  RunMonitor silent;
  const SamplerResult prior = sample_prior(analysis, nodes,
                                           {.chains = 2,
                                            .target_ess = 400,
                                            .max_rhat = 1.05,
                                            .max_work = 3e8 + 5e5 * analysis.tree().tip_count(),
                                            .seed = analysis.sampler_options().seed},
                                           silent);
  for (int i = 0; i < std::ssize(nodes); ++i) priors[nodes[i]] = summarise(prior.traces.traces(i));
}

double relative_width(const Summary& age) { return (age.q975 - age.q025) / age.mean; }

// With endless data every ratio of two ages is known, so all intervals are the same fraction of
// their ages. That fraction is about the least that any node has now, or somewhat less.
std::string prospects(double least, double typical, const Analysis& analysis,
                      const Config& config) {
  constexpr double kNearTheLimit = 1.25;
  const std::string figures = fmt::format(
      "A typical node's interval is {:.0f}% of its age, and that of the best-dated node {:.0f}%. ",
      100 * typical, 100 * least);
  if (typical < kNearTheLimit * least && !analysis.written().has_fossils()) {
    return figures +
           "More sequence would help little: the ages are already known well relative to each "
           "other, and only better calibrations can narrow them much.";
  }
  const Settings& settings = config.settings();
  const bool is_relaxed = settings.has("clock") && !settings["clock"].says("type", "strict");
  return figures + "More sequence would help: at best, it would bring every node to about " +
         (analysis.written().has_fossils()
              ? "that, or below it as the tips' ages date the tree too."
              : "that.") +
         (is_relaxed ? " Under a relaxed clock, that takes more genes with branch rates of their "
                       "own, since a longer alignment cannot tell a fast branch from an old one."
                     : "");
}

}  // namespace

report::IntervalPlot::Bar range_bar(const Summary& age, double factor) {
  return {age.q025 * factor, age.median * factor, age.q975 * factor};
}

void add_node_priors(report::Page& page, const Analysis& analysis, const Posterior& posterior,
                     const CalibrationReport& calibrations, const report::ShownTime& time) {
  std::map<int, Summary> priors;
  for (const CalibrationEffect& effect : calibrations.effects()) {
    if (priors.size() < kMostNodePriors) priors[effect.node] = summarise(effect.effective);
  }
  add_rough_priors(analysis, further_prior_nodes(analysis, posterior, priors), priors);
  const int tips = analysis.tree().tip_count();
  report::IntervalPlot plot{
      "Priors and posteriors",
      time.title("Age"),
      {"Posterior", calibrations.omission().empty() ? "Prior" : "Prior without factors"}};
  for (const auto& [v, prior] : priors) {
    plot.rows.push_back({analysis.tree_prior().node_names[v],
                         {range_bar(posterior.kept_ages[v - tips], time.factor()),
                          range_bar(prior, time.factor())}});
  }
  std::ranges::stable_sort(plot.rows, std::greater(),
                           [](const auto& row) { return row.bars[0]->middle; });
  page.heading("What the data have added");
  page.paragraph(
      std::string("Each bar is a 95% range, with a mark at the median. The prior is what the "
                  "calibrations and the tree prior say with no data. Where the two bars are alike, "
                  "the date comes from the prior.") +
      (analysis.topology() != nullptr ? " Only the clades that every sampled tree has are shown."
       : std::ssize(priors) < tips - 1
           ? fmt::format(" These {} of the {} nodes are the calibrated, the named and the largest "
                         "clades; `stemcrown prior` gives them all.",
                         priors.size(), tips - 1)
           : ""));
  page.figure("node-priors", plot.svg());
}

void add_interval_widths(report::Page& page, const Analysis& analysis, const Posterior& posterior,
                         const Config& config, const report::ShownTime& time) {
  using Look = report::Series::Style;
  constexpr std::size_t kMostDots = 500;
  const std::vector<Summary>& ages = posterior.ages;
  if (ages.size() < 3) return;
  std::vector<double> widths;
  double age_squares = 0;
  double products = 0;
  double oldest = 0;
  for (const Summary& age : ages) {
    widths.push_back(relative_width(age));
    age_squares += age.mean * age.mean;
    products += age.mean * (age.q975 - age.q025);
    oldest = std::max(oldest, age.mean * time.factor());
  }
  if (!(products > 0)) return;
  std::ranges::sort(widths);
  report::Series dots{{}, report::colour(0), Look::kDots, "Nodes"};
  for (std::size_t i = 0; i < ages.size(); i += 1 + ages.size() / kMostDots) {
    const std::size_t node = ages.size() - 1 - i;
    dots.points.push_back(
        {ages[node].mean * time.factor(), (ages[node].q975 - ages[node].q025) * time.factor()});
    dots.tips.push_back(posterior.shown.names[analysis.tree().tip_count() + node]);
  }
  const auto through_origin = [&](double slope) {
    return report::Curve{{0, 0}, {oldest, slope * oldest}};
  };
  const double slope = products / age_squares;
  const report::Chart chart{
      "The infinite-sites plot",
      {time.title("Mean age")},
      {time.title("Width of the 95% range")},
      {{through_origin(slope), report::kInk, Look::kLine,
        fmt::format("Fitted: width = {:.2g} x age", slope)},
       {through_origin(widths[0]), report::colour(1), Look::kDashes, "As the best-dated node"},
       dots},
      700,
      340};
  page.heading("Would more sequence help?");
  page.paragraph(prospects(widths[0], widths[widths.size() / 2], analysis, config));
  page.paragraph(
      "With endless data the dots would lie on one straight line, and all that is left of the "
      "uncertainty would come from the calibrations.");
  page.figure("infinite-sites", chart.svg());
}

}  // namespace stemcrown
