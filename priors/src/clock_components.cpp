#include <fmt/format.h>

#include "autocorrelated_clock.hpp"
#include "stemcrown/priors/components.hpp"
#include "stemcrown/priors/lognormal_clock.hpp"
#include "stemcrown/priors/mixed_clock.hpp"

namespace stemcrown {
namespace {

// `mean_variance` is that of the default prior, or 0 for a clock with no variance.
ClockSpec read_clock_spec(Settings& settings, Context& context, double mean_variance) {
  const double time_scale = context.shared<CalibratedTree>()->time_scale();
  settings.fill("rate", lognormal_json(0.1 / time_scale, 2));
  ClockSpec spec{read_parameter(settings["rate"], context, "rate")};
  if (mean_variance > 0) {
    settings.fill("variance",
                  fmt::format(R"({{"type": "exponential", "mean": {}}})", mean_variance));
    spec.variance = read_parameter(settings["variance"], context, "variance");
  }
  spec.per_partition = settings["per_partition"].flag();
  const auto& names = context.shared<PartitionNames>()->names;
  if (!names.empty()) spec.partitions = names;
  spec.time_scale = time_scale;
  return spec;
}

template <typename Kind>
Installer clock_installer(const ClockSpec& spec) {
  return [spec](Model& model) { model.add_factor<Kind>(model, spec); };
}

Installer build_mixed_clock(Settings& settings, Context& context) {
  ClockSpec spec = read_clock_spec(settings, context, 0.25);
  spec.autocorrelation = read_parameter(settings["autocorrelation"], context, "autocorrelation", 1);
  const bool inherits = spec.autocorrelation.is_free() || spec.autocorrelation.value > 0;
  return inherits ? clock_installer<MixedClock>(spec) : clock_installer<LognormalClock>(spec);
}

}  // namespace

void register_clocks(Registry& registry) {
  using Type = Option::Type;
  const Option rate{"rate", Type::kParameter,
                    "The mean rate, in substitutions per site and unit of time. By default "
                    "lognormal, with median 0.1 / T and sdlog 2.",
                    "", Option::kPositive};
  const Option per_partition{"per_partition", Type::kFlag,
                             "Whether each partition has branch rates of its own.", "false"};
  registry.add({"clock",
                "mixed",
                "Rates that are partly inherited along the tree, and partly independent.",
                {rate,
                 {"variance", Type::kParameter,
                  "Of the log rate, after the time T. By default exponential, with mean 0.25.", "",
                  Option::kPositive},
                 {"autocorrelation",
                  Type::kParameter,
                  "The part of that variance which is inherited.",
                  R"({"type": "uniform", "min": 0, "max": 1})",
                  {0, 1}},
                 per_partition},
                build_mixed_clock});
  registry.add(
      {"clock",
       "lognormal",
       "Independent lognormal rates on the branches.",
       {rate,
        {"variance", Type::kParameter, "Of the log rate. By default exponential, with mean 0.25.",
         "", Option::kPositive},
        per_partition},
       [](Settings& settings, Context& context) {
         return clock_installer<LognormalClock>(read_clock_spec(settings, context, 0.25));
       }});
  registry.add({"clock",
                "autocorrelated",
                "Rates that follow geometric Brownian motion along the tree.",
                {rate,
                 {"variance", Type::kParameter,
                  "Of the log rate, per unit of time. By default exponential, with mean 0.25 / T.",
                  "", Option::kPositive},
                 per_partition},
                [](Settings& settings, Context& context) {
                  const double time_scale = context.shared<CalibratedTree>()->time_scale();
                  return clock_installer<AutocorrelatedClock>(
                      read_clock_spec(settings, context, 0.25 / time_scale));
                }});
  registry.add({"clock",
                "strict",
                "One rate on all branches, for each partition.",
                {rate, per_partition},
                [](Settings& settings, Context& context) {
                  return clock_installer<StrictClock>(read_clock_spec(settings, context, 0));
                }});
}

}  // namespace stemcrown
