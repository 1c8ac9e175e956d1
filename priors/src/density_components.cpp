#include <fmt/format.h>
#include <fmt/ranges.h>

#include "stemcrown/core/density_forms.hpp"
#include "stemcrown/core/error.hpp"
#include "stemcrown/priors/components.hpp"

namespace stemcrown {
namespace {

template <typename Make>
DensityPtr at_place(const Settings& settings, const Make& make) {
  try {
    return make();
  } catch (const InputError& error) {
    settings.fail(error.what());
  }
}

void add_density(Registry& registry, const DensityForm& form) {
  std::vector<Option> options;
  options.reserve(form.arguments.size());
  for (const auto& [name, description, fallback] : form.arguments) {
    options.push_back({name, Option::Type::kNumber, description,
                       fallback ? fmt::to_string(*fallback) : Option::kRequired});
  }
  registry.add(
      {"density", form.name, form.description, options, [&form](Settings& settings, Context&) {
         std::vector<double> values;
         values.reserve(form.arguments.size());
         for (const auto& argument : form.arguments)
           values.push_back(settings[argument.name].number());
         return at_place(settings, [&] { return form.make(values); });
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
  for (const DensityForm& form : density_forms()) add_density(registry, form);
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
