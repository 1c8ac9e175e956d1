#include "dating/prior_ages.hpp"

#include <numeric>

#include "dating/prior_average.hpp"
#include "stemcrown/core/parallel.hpp"
#include "stemcrown/core/tree_sketch.hpp"
#include "stemcrown/io/output/nexus_trees.hpp"

namespace stemcrown {
namespace {

std::vector<double> shares_up_to(std::vector<double> limits, const std::vector<double>& samples) {
  for (double& limit : limits) {
    limit = static_cast<double>(
                std::ranges::count_if(samples, [&](double age) { return age <= limit; })) /
            static_cast<double>(samples.size());
  }
  return limits;
}

}  // namespace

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

PriorAges::PriorAges(const Analysis& analysis, Config& config, int threads, Listener& listener,
                     std::optional<DatingReport>* page)
    : summaries(analysis.tree().tip_count() - 1),
      cdfs(summaries.size()),
      densities(summaries.size()),
      fossils(analysis.written().tip_ages().size()),
      analysis_(analysis),
      page_(page),
      own_tree_(analysis),
      nodes_(summaries.size()) {
  const Settings settings = config.section("prior", prior_options());
  cdf_ages_ = settings["cdf_ages"].numbers();
  std::iota(nodes_.begin(), nodes_.end(), analysis.tree().tip_count());
  for (const int v : calibrated_nodes(analysis)) calibrated.marginals.emplace(v, 0.0);
  if (analysis.tree_prior().is_exact()) {
    if (page_ != nullptr) page_->emplace(analysis, shown(), config);
    integrate(config.settings(), threads, listener);
  } else {
    sample(config, threads, listener);
  }
}

void PriorAges::note(int v, const AgeDistribution& marginal) {
  if (page_ != nullptr) (*page_)->offer_density(v, [&] { return report::density_curve(marginal); });
  for (const double age : cdf_ages_) {
    cdfs[v - nodes_[0]].push_back(marginal.cdf(age));
    densities[v - nodes_[0]].push_back(marginal.pdf(age));
  }
}

void PriorAges::note_fossil(int tip, const AgeDistribution& marginal) {
  // The fossils come first in the skeleton.
  FossilSummary& fossil = fossils[analysis_.written().skeleton_place(tip)];
  fossil = {summarise(marginal), marginal.ancestor_probability()};
  for (const double age : cdf_ages_) fossil.cdf.push_back(marginal.cdf(age));
}

void PriorAges::integrate(const Settings& config, int threads, Listener& listener) {
  const Settings settings = config["prior"];
  const AveragedPrior::Options options{
      .threads = threads,
      .points = settings.has("rate_points") ? settings["rate_points"].integer() : 0,
      .spare_work = 1.5e5};
  std::vector<int> all;
  for (const TipAge& fossil : analysis_.written().tip_ages()) all.push_back(fossil.tip);
  all.insert(all.end(), nodes_.begin(), nodes_.end());
  const auto visit = [&](int v, const AgeDistribution& marginal) {
    if (v < nodes_[0]) return note_fossil(v, marginal);
    summaries[v - nodes_[0]] = summarise(marginal);
    note(v, marginal);
    if (const auto slot = calibrated.marginals.find(v); slot != calibrated.marginals.end())
      slot->second = marginal;
  };
  // An experiment asks for no page, and has a limit of its own.
  std::optional<double> max_seconds;
  if (page_ != nullptr && config.has("mcmc") && config["mcmc"].is_object() &&
      config["mcmc"].has("max_seconds")) {
    Settings limit = config["mcmc"]["max_seconds"];
    limit.check(time_limit_option());
    max_seconds = limit.number();
  }
  StageWatch watch(listener, max_seconds);
  PriorAverage average = average_prior(analysis_.tree_prior(), options, all, visit, watch);
  averaged_ = std::move(average.prior);
  calibrated.accuracy = average.accuracy;
  if (!averaged_) {
    watch.explain(
        "there are no results; fix the tree prior's rates, or lower prior.rate_points, for quicker "
        "ones");
    summaries.clear();
    return;
  }
  is_complete_ =
      calibrated.accuracy.error() <= AveragedPrior::kMostError || settings.has("rate_points");
}

void PriorAges::sample(Config& config, int threads, Listener& listener) {
  // A distribution function is then within about 0.01, as an average over rates is.
  constexpr double kLeastEss = 4000;
  SamplerOptions options{
      .target_ess = std::max(kLeastEss, config.settings()["prior"]["draws"].number()),
      .seed = config.seed(),
      .threads = threads};
  if (config.settings().has("mcmc")) {
    const Settings mcmc = config.section("mcmc", mcmc_options());
    options.target_ess = std::max(options.target_ess, mcmc["target_ess"].number());
    options.max_seconds = mcmc.find_number("max_seconds");
  }
  std::vector<int> kept;
  for (int v = nodes_[0]; v < std::ssize(analysis_.tree_prior().node_names); ++v) {
    if (analysis_.has_column(v)) kept.push_back(v);
  }
  const Posterior& prior = sampled_.emplace(
      analysis_, sample_prior(analysis_, kept, watching_clades(options, analysis_), listener),
      threads);
  const TraceTable& traces = prior.result.traces;
  is_complete_ = prior.result.converged;
  if (traces.sample_count() == 0) {
    listener.warn("it was stopped before the first sample of the prior");
    summaries.clear();
    return;
  }
  if (page_ != nullptr) page_->emplace(analysis_, shown(), config);
  summaries = prior.ages;
  fossils = prior.fossils;
  for (std::size_t i = 0; i < fossils.size(); ++i) {
    const int column = prior.fossil_columns[i];
    fossils[i].cdf = shares_up_to(
        cdf_ages_, column < 0 ? std::vector{fossils[i].age.mean} : pooled_samples(traces, column));
  }
  calibrated.sampled_ess = judge(traces, prior.result.mixing).ess;
  for (auto& [v, marginal] : calibrated.marginals)
    marginal =
        AgeDistribution::of_samples(pooled_samples(traces, prior.kept_columns[v - nodes_[0]]));
  parallel_for(static_cast<int>(nodes_.size()), threads, [&](int i) {
    const std::vector<double> samples = pooled_samples(traces, prior.age_columns[i]);
    note(nodes_[i], AgeDistribution::of_samples(samples));
    cdfs[i] = shares_up_to(cdf_ages_, samples);
  });
}

void PriorAges::draw(std::string& out, std::int64_t index, std::int64_t count, Rng& rng) const {
  if (averaged_) {
    TreeFormatter::format_sample(out, index, analysis_.tree(), averaged_->draw(rng), {});
    return;
  }
  const TraceTable& traces = sampled_->result.traces;
  const std::size_t place = index * traces.sample_count() * traces.chain_count() / count;
  const auto chain = static_cast<int>(place / traces.sample_count());
  const std::size_t sample = place % traces.sample_count();
  Tree tree = analysis_.tree();
  std::vector<double> ages(tree.tip_count());
  if (analysis_.topology() != nullptr) {
    ages = read_sketch(traces.sketch(chain, sample), tree);
  } else {
    for (const int column : sampled_->age_columns)
      ages.push_back(traces.traces(column)[chain][sample]);
  }
  for (std::size_t i = 0; i < fossils.size(); ++i) {
    const TipAge& fossil = analysis_.written().tip_ages()[i];
    const int column = sampled_->fossil_columns[i];
    ages[fossil.tip] = column < 0 ? fossil.min : traces.traces(column)[chain][sample];
  }
  if (analysis_.topology() != nullptr) ages = sketched_ages(tree, ages);
  TreeFormatter::format_sample(out, index, tree, ages, {});
}

}  // namespace stemcrown
