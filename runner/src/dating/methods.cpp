#include "dating/methods.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string/case_conv.hpp>

#include "stemcrown/core/version.hpp"

namespace stemcrown {
namespace {

std::string counted(std::size_t count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string describe_parameter(const ParameterSpec& spec) {
  return spec.is_free() ? spec.name + " ~ " + spec.prior->describe()
                        : fmt::format("{} = {:.6g}", spec.name, spec.value);
}

std::string describe_tree_prior(const Analysis& analysis, Config& config) {
  const Settings prior = config.settings()["tree_prior"];
  std::vector<std::string> parts;
  for (const auto& entry : analysis.tree_prior().rates.entries)
    parts.push_back(describe_parameter(entry.spec));
  if (const auto origin = analysis.written().origin())
    parts.push_back(fmt::format("origin = {}", *origin));
  if (analysis.dispersion() > 0)
    parts.push_back(fmt::format("dispersion = {}", analysis.dispersion()));
  return fmt::format(
      "The tree prior was of type {}{}, combined with the calibrations by the {} construction{}.",
      prior["type"].text(), parts.empty() ? "" : " (" + short_list(parts, 12) + ")",
      prior["construction"].text(),
      analysis.dispersion() > 0 ? "" : " and integrated exactly (Didier 2019)");
}

std::string describe_data(const Analysis& analysis, Config& config) {
  if (analysis.partitions().empty() || config.settings()["mcmc"]["prior_only"].flag()) {
    return " No sequence data were used.";
  }
  std::vector<std::string> models;
  for (const Settings& entry : config.settings()["data"].items()) {
    std::string model = entry.has("lengths")
                            ? "that of Poisson counts of substitutions on the given branch lengths"
                            : "a quadratic approximation read from a file";
    if (entry.has("model")) {
      const int categories =
          entry["model"].has("gamma_categories") ? entry["model"]["gamma_categories"].integer() : 1;
      model =
          boost::to_upper_copy(entry["model"]["type"].text()) +
          (categories > 1 ? fmt::format("+G{}", categories) : "") +
          (entry["approximate"].flag()
               ? ", approximated by a quadratic" +
                     std::string(
                         entry["approximation"].text() == "plain" ? "" : " where that is accurate")
               : "");
    }
    if (std::ranges::find(models, model) == models.end()) models.push_back(model);
  }
  const Settings clock = config.settings()["clock"];
  const bool separate = clock.has("per_partition") && clock["per_partition"].flag();
  return fmt::format(" The likelihood of {} was {}, under the {} clock{}.",
                     counted(analysis.partitions().size(), "partition"), fmt::join(models, " or "),
                     clock["type"].text(),
                     separate ? " with separate rates for each partition" : "");
}

}  // namespace

std::string describe_analysis(const Analysis& analysis, Config& config) {
  const Settings prior = config.settings()["tree_prior"];
  std::string text =
      fmt::format("{} tips, {}; {} tree prior, {} construction", analysis.tree().tip_count(),
                  counted(analysis.written().calibrations().size(), "calibration"),
                  prior["type"].text(), prior["construction"].text());
  if (!analysis.partitions().empty()) {
    text += fmt::format("; {}, {} clock", counted(analysis.partitions().size(), "partition"),
                        config.settings()["clock"]["type"].text());
  }
  return text + fmt::format("; seed {}", config.seed());
}

std::string describe_methods(const Analysis& analysis, Config& config,
                             const SamplerResult* result) {
  std::string text = fmt::format(
      "{} with Stemcrown {} on a fixed topology of {} tips with {}. {}",
      result == nullptr ? "The prior on node ages was computed" : "Node ages were estimated",
      STEMCROWN_VERSION, analysis.tree().tip_count(),
      counted(analysis.written().calibrations().size(), "calibration"),
      describe_tree_prior(analysis, config));
  if (result == nullptr) return text;
  text += describe_data(analysis, config);
  if (config.settings().has("factors")) {
    for (const Settings& factor : config.settings()["factors"].items()) {
      text += fmt::format(" The model included a factor of type {}.", factor["type"].text());
    }
  }
  text += fmt::format(" After warm-up, {} samples were kept from each of {} (seed {}).",
                      result->traces.sample_count(),
                      counted(analysis.sampler_options().chains, "chain"), config.seed());
  if (const Verdict verdict = judge(result->traces, result->mixing); verdict.ess < kInfinity) {
    text += fmt::format(
        " Over all ages and parameters, the least effective sample size was {:.0f} and the "
        "greatest "
        "rank-normalised split R-hat was {:.3f} (Vehtari et al. 2021).",
        verdict.ess, verdict.rhat);
  }
  return text + " summary.json holds every setting.";
}

}  // namespace stemcrown
