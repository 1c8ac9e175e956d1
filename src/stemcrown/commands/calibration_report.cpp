#include "stemcrown/commands/calibration_report.hpp"

#include <fmt/format.h>

namespace stemcrown {
namespace {

// Of a node's prior, the share outside the written 95% range that deserves a warning.
constexpr double kTooMuchOutside = 0.1;
// Under `matched`, a distance that shows in published figures.
constexpr double kVisibleMismatch = 1e-4;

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

}  // namespace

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

CalibrationReport::CalibrationReport(const Analysis& analysis, const AveragedPrior& prior,
                                     int threads)
    : analysis_(analysis),
      matched_(&analysis.written() != analysis.tree_prior().calibrated.get()),
      effects_(calibration_effects(analysis.written(), prior, threads)) {
  if (!matched_) explain_effects(analysis.written(), prior.central_model(), effects_, threads);
}

std::string CalibrationReport::describe_causes(const CalibrationEffect& effect) const {
  std::vector<std::string> names;
  names.reserve(effect.causes.size());
  for (const auto& cause : effect.causes) {
    names.push_back(cause.node == kNoNode ? "the tree prior" : name(cause.node));
  }
  return short_list(names, 3);
}

void CalibrationReport::tell(Listener& listener) const {
  constexpr int kMostWarnings = 5;
  std::vector<const CalibrationEffect*> far;
  for (const CalibrationEffect& effect : effects_) {
    if (matched_ ? effect.distance > kVisibleMismatch : effect.outside > kTooMuchOutside)
      far.push_back(&effect);
  }
  std::stable_sort(far.begin(), far.end(),
                   [](auto* a, auto* b) { return a->outside > b->outside; });
  for (const CalibrationEffect* effect :
       std::span(far).first(std::min<std::size_t>(far.size(), kMostWarnings))) {
    if (matched_) {
      listener.warn(fmt::format(
          "{}: the order of the nodes keeps its prior from matching exactly; the distribution "
          "functions differ by up to {:.2g}",
          name(effect->node), effect->distance));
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

void CalibrationReport::add_to(SummaryFile& file, std::span<const Summary> posterior) const {
  file.add_list("calibrations", effects_.size(), [&](std::size_t i) {
    const CalibrationEffect& effect = effects_[i];
    Record record{{"name", name(effect.node)},
                  {"taxa", analysis_.input().taxa(effect.node)},
                  {"description", effect.description}};
    if (effect.written) {
      record["written"] = statistics_record(summarise(*effect.written));
      record["outside_written_range"] = effect.outside;
      record["distance"] = effect.distance;
    }
    record["prior"] = statistics_record(summarise(effect.effective));
    if (!posterior.empty()) {
      record["posterior"] =
          statistics_record(posterior[effect.node - analysis_.tree().tip_count()]);
    }
    record["causes"] = Record::array();
    for (const auto& cause : effect.causes) {
      record["causes"].push_back({{"name", cause.node == kNoNode ? "tree_prior" : name(cause.node)},
                                  {"distance", cause.distance},
                                  {"median_shift", cause.median_shift}});
    }
    return record;
  });
}

std::vector<report::Page::Row> CalibrationReport::rows(std::span<const Summary> posterior,
                                                       std::size_t most) const {
  std::vector<report::Page::Row> rows{{"calibration (95% ranges)", "written", "effective prior",
                                       posterior.empty() ? "moved by" : "posterior"}};
  for (const CalibrationEffect& effect :
       std::span(effects_).first(std::min(most, effects_.size()))) {
    std::string last = describe_causes(effect);
    if (!posterior.empty()) {
      const Summary& own = posterior[effect.node - analysis_.tree().tip_count()];
      last = range_text(own.q025, own.q975);
    }
    rows.push_back({name(effect.node),
                    effect.written ? range_text(*effect.written) : effect.description,
                    range_text(effect.effective), last});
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
