#include "dating/calibration_report.hpp"

#include <fmt/format.h>

#include "dating/prior_average.hpp"
#include "dating/sampled_prior.hpp"
#include "results/text_table.hpp"
#include "stemcrown/priors/calibration_causes.hpp"

namespace stemcrown {
namespace {

constexpr std::size_t kMostWarnings = 5;
// Under `matched`, a distance that shows in published figures.
constexpr double kVisibleMismatch = 1e-4;
constexpr double kRoughEss = 200;

std::string range_text(double low, double high) {
  return fmt::format("{:.4g} to {:.4g}", low, high);
}

std::string range_text(const AgeDistribution& distribution) {
  return range_text(distribution.quantile(0.025), distribution.quantile(0.975));
}

Record statistics_record(const Summary& summary) {
  Record record;
  add_statistics(record, summary);
  return record;
}

// The exact prior has no place for a factor, which may be any function of the ages.
std::vector<std::string> prior_factors(const Analysis& analysis, const Settings& settings) {
  std::vector<std::string> types;
  if (analysis.dispersion() > 0 && analysis.tree_prior().is_exact())
    types.emplace_back("dispersion");
  if (!settings.has("factors")) return types;
  for (const Settings& factor : settings["factors"].items()) {
    const bool has_type = factor.is_object() && factor.has("type");
    if (!has_type) factor.fail("must be an object in { } with a \"type\"");
    if (factor["type"].text() != "traits") types.push_back(factor["type"].text());
  }
  return types;
}

// They are a side result, so their cost has a limit.
EffectivePriors sample_priors(const Analysis& analysis, std::span<const int> nodes,
                              std::uint64_t seed, int threads, Listener& listener) {
  if (nodes.empty()) return {};
  struct Silent final : RunMonitor {
    explicit Silent(Listener& told) : listener(told) {}
    bool cancelled() override { return listener.cancelled(); }
    Listener& listener;
  } monitor(listener);
  const SamplerResult prior = sample_prior(analysis, nodes,
                                           {.target_ess = 1000,
                                            .max_work = 2e9 + 4e6 * analysis.tree().tip_count(),
                                            .seed = seed,
                                            .threads = threads},
                                           monitor);
  if (prior.traces.sample_count() == 0) return {};
  EffectivePriors priors{.sampled_ess = judge(prior.traces, prior.mixing).ess};
  for (int i = 0; i < std::ssize(nodes); ++i)
    priors.marginals.emplace(nodes[i],
                             AgeDistribution::of_samples(pooled_samples(prior.traces, i)));
  return priors;
}

CalibrationEffect effect_at(const Analysis& analysis, int v, AgeDistribution prior) {
  const int stem = v - analysis.tree().node_count();
  if (stem < 0) return {analysis.written(), v, std::move(prior)};
  // A stem is no node of the tree.
  const CalibratedTree alone = on_a_tree_of_their_own(analysis.topology()->stems[stem].calibrations,
                                                      analysis.written().time_scale());
  CalibrationEffect effect(alone, alone.tree().root(), std::move(prior));
  effect.node = v;
  return effect;
}

// Much of a posterior lies beyond an age, where what was written has almost no mass.
struct Conflict {
  bool older;
  double age;
  double posterior_share;
  double written_share;
  double prior_share;
};

// If the data agree with a calibration, the posterior's mean share of any range is the written one.
// So by Markov's inequality, neither test raises a false alarm in more than 1 run of 20, and far
// fewer unless the data fix the age. The first finds a posterior that has moved, and the second a
// minor peak or a long tail.
std::optional<Conflict> find_conflict(const CalibrationEffect& effect, Traces samples,
                                      std::size_t calibrations) {
  constexpr double kFalseAlarms = 0.05;
  if (!effect.written || effect.written->fixed_age()) return std::nullopt;
  for (const double too_much : {0.5, 0.1}) {
    // Of at least 2, since one calibration would be named for lying just outside its 95% range.
    const double tests = 2 * std::max(2.0, static_cast<double>(calibrations));
    const double tail = too_much * kFalseAlarms / tests;
    for (const bool older : {true, false}) {
      const double age = effect.written->quantile(older ? 1 - tail : tail);
      double beyond = 0;
      double all = 0;
      for (const auto& chain : samples) {
        for (const double sampled : chain)
          beyond += (older ? sampled > age : sampled < age) ? 1 : 0;
        all += static_cast<double>(chain.size());
      }
      if (beyond <= too_much * all) continue;
      const double prior_below = effect.effective.cdf(age);
      return Conflict{older, age, beyond / all, tail, older ? 1 - prior_below : prior_below};
    }
  }
  return std::nullopt;
}

}  // namespace

std::string describe_accuracy(const AveragedPrior::Accuracy& accuracy) {
  return fmt::format(
      "averaged over {} values of the estimated rates; the error is about {:.1g} of a mean and "
      "{:.1g} in a distribution function (prior.rate_points sets their number)",
      accuracy.points, accuracy.mean_error, accuracy.cdf_error);
}

Summary summarise(const AgeDistribution& distribution) {
  const auto [low, high] = distribution.hpd();
  return {distribution.mean(),
          distribution.sd(),
          distribution.quantile(0.5),
          distribution.quantile(0.025),
          distribution.quantile(0.975),
          low,
          high};
}

CalibrationReport::CalibrationReport(const Analysis& analysis, Config& config,
                                     EffectivePriors priors, const AveragedPrior* prior,
                                     int threads)
    : analysis_(analysis),
      matched_(analysis.tree_prior().written != nullptr),
      omitted_factors_(prior_factors(analysis, config.settings())),
      accuracy_(priors.accuracy),
      sampled_ess_(priors.sampled_ess) {
  for (auto& entry : priors.marginals)
    effects_.push_back(effect_at(analysis, entry.first, std::move(entry.second)));
  std::ranges::reverse(effects_);
  for (const std::vector<int>& group : analysis.age_prior().clashes) {
    for (const int v : group) clashes_[v] = &group;
  }
  if (!matched_ && prior != nullptr) find_causes(*prior, effects_, threads);
}

CalibrationReport CalibrationReport::compute(const Analysis& analysis, Config& config, int threads,
                                             Listener& listener) {
  const std::vector<int> nodes = calibrated_nodes(analysis);
  if (nodes.empty()) return {analysis, config, {}, nullptr, threads};
  if (!analysis.tree_prior().is_exact()) {
    return {analysis, config, sample_priors(analysis, nodes, config.seed(), threads, listener),
            nullptr, threads};
  }
  EffectivePriors priors;
  for (const int v : nodes) priors.marginals.emplace(v, 0.0);
  StageWatch watch(listener, analysis.sampler_options().max_seconds);
  const auto [prior, accuracy] = average_prior(
      analysis.tree_prior(), {.threads = threads}, nodes,
      [&](int v, const AgeDistribution& marginal) { priors.marginals.at(v) = marginal; }, watch);
  if (!prior) {
    watch.explain("the results lack the calibrations' effective priors");
    return {analysis, config, {}, nullptr, threads};
  }
  priors.accuracy = accuracy;
  return {analysis, config, std::move(priors), prior.get(), threads};
}

// The first few of the others in its group.
std::vector<std::string> CalibrationReport::clash_names(int v) const {
  constexpr std::size_t kMostNames = 20;
  std::vector<std::string> names;
  if (!clashes_.contains(v)) return names;
  for (const int other : *clashes_.at(v)) {
    if (other != v && names.size() < kMostNames) names.push_back(name(other));
  }
  return names;
}

std::string CalibrationReport::omission() const {
  if (omitted_factors_.empty()) return "";
  return fmt::format(
      "the priors shown leave out the factor{} {}, which only a chain can include. For the whole "
      "prior, use `run` with mcmc.prior_only",
      omitted_factors_.size() > 1 ? "s" : "", short_list(omitted_factors_));
}

std::string CalibrationReport::cause_name(const CalibrationEffect::Cause& cause,
                                          const char* tree_prior, const char* others) const {
  if (cause.node >= 0) return name(cause.node);
  return cause.node == CalibrationEffect::Cause::kTreePrior ? tree_prior : others;
}

std::string CalibrationReport::describe_causes(const CalibrationEffect& effect) const {
  std::vector<std::string> names;
  names.reserve(effect.causes.size());
  for (const auto& cause : effect.causes) {
    if (effect.is_resisted_by(cause)) break;
    names.push_back(cause_name(cause, "the tree prior", "many calibrations together"));
  }
  return short_list(names, 3);
}

void CalibrationReport::tell(Listener& listener) const {
  if (!omitted_factors_.empty()) listener.warn(omission());
  if (accuracy_.error() > AveragedPrior::kMostError) {
    listener.warn("the prior is rough: " + describe_accuracy(accuracy_));
  }
  if (sampled_ess_ && *sampled_ess_ < kInfinity) {
    const std::string text = fmt::format(
        "{} the prior cannot be integrated exactly, so it was sampled; its least ESS is {:.0f}",
        analysis_.topology() != nullptr      ? "with an unknown topology"
        : analysis_.tree_prior().constraints ? "with constraints"
                                             : "under mcmctree_c",
        *sampled_ess_);
    *sampled_ess_ < kRoughEss ? listener.warn("the prior is rough: " + text) : listener.note(text);
  }
  // Sampling alone leaves a distance of about 1 / sqrt(ESS).
  const double visible =
      std::max(kVisibleMismatch, 2 / std::sqrt(sampled_ess_.value_or(kInfinity)));
  std::vector<const CalibrationEffect*> far;
  for (const CalibrationEffect& effect : effects_) {
    if (matched_ ? effect.distance > visible : effect.outside > kTooMuchOutside)
      far.push_back(&effect);
  }
  std::stable_sort(far.begin(), far.end(), [&](auto* a, auto* b) {
    return matched_ ? a->distance > b->distance : a->outside > b->outside;
  });
  for (const CalibrationEffect* effect :
       std::span(far).first(std::min<std::size_t>(far.size(), kMostWarnings))) {
    if (matched_) {
      const std::vector<std::string> others = clash_names(effect->node);
      listener.warn(fmt::format(
          "{}: {} keeps its prior from matching exactly; the distribution functions differ by up "
          "to {:.2g}",
          name(effect->node),
          others.empty() ? "the order of the nodes" : "a clash with " + short_list(others, 3),
          effect->distance));
      continue;
    }
    const std::string causes = describe_causes(*effect);
    listener.warn(fmt::format("{}: {:.0f}% of its prior lies outside the written 95% range, {}{}",
                              name(effect->node), 100 * effect->outside,
                              range_text(*effect->written),
                              causes.empty() ? "" : ", because of " + causes));
  }
  if (far.size() > kMostWarnings) {
    listener.warn(fmt::format("the same holds for {} more calibrations; see summary.json",
                              far.size() - kMostWarnings));
  }
}

void CalibrationReport::tell_conflicts(const Posterior& posterior, Listener& listener) const {
  std::vector<std::pair<int, Conflict>> conflicts;
  for (const CalibrationEffect& effect : effects_) {
    const int column = posterior.kept_columns[effect.node - analysis_.tree().tip_count()];
    const auto traces = posterior.result.traces.traces(column);
    if (const auto conflict = find_conflict(effect, traces, effects_.size())) {
      conflicts.emplace_back(effect.node, *conflict);
    }
  }
  std::ranges::stable_sort(conflicts, std::greater(), [](const auto& entry) {
    return entry.second.posterior_share - entry.second.prior_share;
  });
  std::vector<std::string> others;
  for (std::size_t i = 0; i < conflicts.size(); ++i) {
    const auto& [v, conflict] = conflicts[i];
    if (i >= kMostWarnings) {
      others.push_back(name(v));
      continue;
    }
    listener.warn(fmt::format(
        "{}: its posterior lies far outside its calibration: {:.0f}% is {} than {:.4g}, where you "
        "wrote {:.2g}%. {}",
        name(v), 100 * conflict.posterior_share, conflict.older ? "older" : "younger", conflict.age,
        100 * conflict.written_share,
        conflict.prior_share > conflict.posterior_share / 2
            ? "The effective prior is out there too"
            : "Check it against the data and the other calibrations"));
  }
  if (!others.empty()) {
    listener.warn("the posterior also lies far outside the calibrations of " +
                  short_list(others, others.size()));
  }
}

void CalibrationReport::add_to(SummaryFile& file, const ShownTree& shown,
                               std::span<const Summary> posterior) const {
  if (!omitted_factors_.empty()) file.add("prior_omits", omitted_factors_);
  if (sampled_ess_ && *sampled_ess_ < kInfinity)
    file.add("sampled_prior", {{"ess", *sampled_ess_}});
  if (accuracy_.points > 1) {
    file.add("rate_average", {{"points", accuracy_.points},
                              {"mean_error", accuracy_.mean_error},
                              {"cdf_error", accuracy_.cdf_error}});
  }
  file.add_list("calibrations", effects_.size(), [&](std::size_t i) {
    const CalibrationEffect& effect = effects_[i];
    Record record{{"name", name(effect.node)},
                  {"taxa", shown.input->taxa(shown.node_of[effect.node])},
                  {"description", effect.description}};
    if (effect.written) {
      record["written"] = statistics_record(summarise(*effect.written));
      record["outside_written_range"] = effect.outside;
      record["distance"] = effect.distance;
    }
    if (clashes_.contains(effect.node)) record["clashes_with"] = clash_names(effect.node);
    record["prior"] = statistics_record(summarise(effect.effective));
    if (!posterior.empty()) {
      record["posterior"] =
          statistics_record(posterior[effect.node - analysis_.tree().tip_count()]);
    }
    record["causes"] = Record::array();
    for (const auto& cause : effect.causes) {
      record["causes"].push_back({{"name", cause_name(cause, "tree_prior", "other_calibrations")},
                                  {"distance", cause.distance},
                                  {"median_shift", cause.median_shift}});
    }
    return record;
  });
}

std::vector<report::Page::Row> CalibrationReport::rows(std::span<const Summary> posterior,
                                                       std::size_t most) const {
  std::vector<report::Page::Row> rows{{"calibration (95% ranges)", "written",
                                       !omitted_factors_.empty() ? "prior without factors"
                                       : sampled_ess_            ? "effective prior (sampled)"
                                                                 : "effective prior"}};
  if (matched_) rows[0].emplace_back("distance");
  const bool has_last = !posterior.empty() || !sampled_ess_;
  if (has_last) {
    rows[0].emplace_back(posterior.empty()      ? "moved by"
                         : analysis_.has_data() ? "posterior"
                                                : "sampled prior");
  }
  for (const CalibrationEffect& effect :
       std::span(effects_).first(std::min(most, effects_.size()))) {
    std::string last = matched_ ? short_list(clash_names(effect.node), 3) : describe_causes(effect);
    if (!posterior.empty()) {
      const Summary& sampled = posterior[effect.node - analysis_.tree().tip_count()];
      last = range_text(sampled.q025, sampled.q975);
    }
    rows.push_back({name(effect.node),
                    effect.written ? range_text(*effect.written) : effect.description,
                    range_text(effect.effective)});
    if (matched_)
      rows.back().push_back(effect.written ? fmt::format("{:.3f}", effect.distance) : "");
    if (has_last) rows.back().push_back(std::move(last));
  }
  if (effects_.size() > most)
    rows.push_back({fmt::format("and {} more in summary.json", effects_.size() - most)});
  return rows;
}

std::string CalibrationReport::table(std::span<const Summary> posterior) const {
  constexpr std::size_t kMostRows = 40;
  return effects_.empty() ? "" : text_table(rows(posterior, kMostRows));
}

}  // namespace stemcrown
