#include <fmt/format.h>

#include "stemcrown/core/error.hpp"
#include "stemcrown/priors/components.hpp"

namespace stemcrown {
namespace {

using Arguments = std::vector<double>;

Option needed(const char* name, const char* description) {
  return {name, Option::Type::kNumber, description, Option::kRequired};
}

Option defaulted(const char* name, const char* description, const char* value) {
  return {name, Option::Type::kNumber, description, value};
}

template <typename Make>
DensityPtr at_place(const Settings& settings, const Make& make) {
  try {
    return make();
  } catch (const InputError& error) {
    settings.fail(error.what());
  }
}

// `make` receives the numbers in the order of the options.
void add_density(Registry& registry, const char* name, const char* description,
                 const std::vector<Option>& options, DensityPtr (*make)(const Arguments&)) {
  registry.add({"density", name, description, options, [=](Settings& settings, Context&) {
                  Arguments arguments;
                  for (const Option& option : options) {
                    arguments.push_back(settings[option.name].number());
                  }
                  return at_place(settings, [&] { return make(arguments); });
                }});
}

DensityPtr build_mixture(Settings& settings, Context& context) {
  std::vector<DensityPtr> components;
  for (const Settings& item : settings["components"].items()) {
    components.push_back(context.build<DensityPtr>("density", item));
  }
  settings.fill("weights", fmt::format("[{}]", fmt::join(std::vector(components.size(), 1), ",")));
  const std::vector<double> weights = settings["weights"].numbers();
  return at_place(settings, [&] { return density::mixture(weights, components); });
}

}  // namespace

void register_densities(Registry& registry) {
  using A = const Arguments&;
  const Option min = needed("min", "The lower bound.");
  const Option max = needed("max", "The upper bound.");
  const Option below = defaulted("below", "The probability of a value under min.", "0.025");
  const Option above = defaulted("above", "The probability of a value over max.", "0.025");
  const Option offset = defaulted("offset", "Added to the value.", "0");
  const Option location = needed("location", "Where the density lies.");
  const Option scale = needed("scale", "How wide it is.");
  const Option skew = needed("shape", "The skew: positive towards larger values.");

  add_density(registry, "uniform", "Flat between hard bounds.", {min, max},
              [](A a) { return density::uniform(a[0], a[1]); });
  add_density(registry, "log_uniform", "Flat on the log scale.", {min, max},
              [](A a) { return density::log_uniform(a[0], a[1]); });
  add_density(registry, "soft_uniform", "Flat between soft bounds: MCMCtree's B.",
              {min, max, below, above},
              [](A a) { return density::soft_uniform(a[0], a[1], a[2], a[3]); });
  add_density(registry, "soft_min", "A soft minimum with a Cauchy tail: MCMCtree's L.",
              {min, below, defaulted("p", "The mode is at min * (1 + p).", "0.1"),
               defaulted("c", "The tail's scale is min * c.", "1")},
              [](A a) { return density::soft_min(a[0], a[1], a[2], a[3]); });
  add_density(registry, "soft_max", "Flat up to a soft maximum: MCMCtree's U.", {max, above},
              [](A a) { return density::soft_max(a[0], a[1]); });
  add_density(registry, "normal", "Normal, cut at 0.",
              {needed("mean", "The mean."), needed("sd", "The standard deviation.")},
              [](A a) { return density::normal(a[0], a[1]); });
  add_density(registry, "lognormal", "Lognormal above an offset.",
              {needed("meanlog", "The mean of the log."),
               needed("sdlog", "The standard deviation of the log."), offset},
              [](A a) { return density::lognormal(a[0], a[1], a[2]); });
  add_density(registry, "gamma", "Gamma above an offset.",
              {needed("shape", "The shape."), needed("rate", "The mean is shape / rate."), offset},
              [](A a) { return density::gamma(a[0], a[1], a[2]); });
  add_density(registry, "exponential", "Exponential above an offset.",
              {needed("mean", "The mean of the part above the offset."), offset},
              [](A a) { return density::exponential(a[0], a[1]); });
  add_density(
      registry, "beta", "Beta, stretched between two bounds.",
      {needed("alpha", "The first shape."), needed("beta", "The second shape."),
       defaulted("min", "The lower bound.", "0"), defaulted("max", "The upper bound.", "1")},
      [](A a) { return density::beta(a[0], a[1], a[2], a[3]); });
  add_density(registry, "skew_normal", "MCMCtree's SN.", {location, scale, skew},
              [](A a) { return density::skew_normal(a[0], a[1], a[2]); });
  add_density(registry, "skew_t", "MCMCtree's ST.",
              {location, scale, skew, needed("df", "The degrees of freedom.")},
              [](A a) { return density::skew_t(a[0], a[1], a[2], a[3]); });
  registry.add({"density",
                "mixture",
                "A weighted sum of densities, such as MCMCtree's S2N.",
                {{"components", Option::Type::kList, "The densities.", Option::kRequired},
                 {"weights", Option::Type::kList, "One per component; equal by default."}},
                build_mixture});
}

ParameterSpec read_parameter(const Settings& settings, Context& context, std::string name,
                             double upper) {
  if (settings.is_number()) return {std::move(name), settings.number(), nullptr, upper};
  auto prior = context.build<DensityPtr>("density", settings);
  constexpr double kLeastMass = 1e-6;
  if ((upper < kInfinity ? prior->cdf(upper) : 1) - prior->cdf(0) < kLeastMass) {
    settings.fail(fmt::format("{} has almost no weight between 0 and {}, where {} must lie",
                              prior->describe(), upper, name));
  }
  return {std::move(name), 0, std::move(prior), upper};
}

std::string lognormal_json(double median, double sdlog) {
  return fmt::format(R"({{"type": "lognormal", "meanlog": {}, "sdlog": {}}})", std::log(median),
                     sdlog);
}

}  // namespace stemcrown
