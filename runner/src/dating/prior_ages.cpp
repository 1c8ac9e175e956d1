#include "dating/prior_ages.hpp"

#include <numeric>

namespace stemcrown {

std::vector<Option> prior_options() {
  using enum Option::Type;
  return {
      {"draws", kInteger, "Independent dated trees to write.", "0", {0, 1e9}},
      {"cdf_ages", kList, "Ages at which to report each node's distribution.", "[]"},
      {"rate_points",
       kInteger,
       "Values of the estimated rates to average over. By default as many as an error under 0.01 "
       "needs.",
       "",
       {2, 65536}},
  };
}

AveragedPrior averaged_prior(const Analysis& analysis, const Settings& settings, int threads,
                             Listener& listener) {
  return AveragedPrior(
      analysis.tree_prior(),
      {.threads = threads,
       .points = settings.has("rate_points") ? settings["rate_points"].integer() : 0,
       .spare_work = 1.5e5,
       .cancelled = [&] { return listener.cancelled(); }});
}

NodeDistributions describe_nodes(AveragedPrior& prior, const Analysis& analysis,
                                 const std::vector<double>& ages, DatingReport* page) {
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
    if (page != nullptr) page->offer_density(v, [&] { return report::density_curve(marginal); });
    for (const double age : ages) {
      nodes.cdfs[v - tips].push_back(marginal.cdf(age));
      nodes.densities[v - tips].push_back(marginal.pdf(age));
    }
    if (const auto slot = nodes.calibrated.find(v); slot != nodes.calibrated.end())
      slot->second = marginal;
  });
  return nodes;
}

}  // namespace stemcrown
