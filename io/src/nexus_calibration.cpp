#include "nexus_calibration.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "nexus_directives.hpp"
#include "stemcrown/core/error.hpp"

namespace stemcrown::reading {
namespace {

using Numbers = std::span<const double>;

struct NexusForm {
  std::string_view name;
  std::string_view arguments;
  Calibration (*make)(Numbers);
};

/// `mean` is that of the part above the offset.
Calibration lognormal_by_mean(double offset, double mean, double sdlog) {
  if (!(mean > 0)) throw InputError("its mean must lie above its least age.");
  return {.density = density::lognormal(std::log(mean) - sdlog * sdlog / 2, sdlog, offset)};
}

double excess_of_mean(double offset, double mean, double sd) {
  if (!(mean > offset && sd > 0))
    throw InputError("its mean must lie above its least age, and its sd above 0.");
  return mean - offset;
}

Calibration lognormal_by_moments(double offset, double mean, double sd) {
  const double excess = excess_of_mean(offset, mean, sd);
  return lognormal_by_mean(offset, excess, std::sqrt(std::log1p(sd * sd / (excess * excess))));
}

Calibration gamma_by_moments(double offset, double mean, double sd) {
  const double excess = excess_of_mean(offset, mean, sd);
  return {.density = density::gamma(excess * excess / (sd * sd), excess / (sd * sd), offset)};
}

constexpr NexusForm kFixedForm{"fixed", "age", [](Numbers a) { return Calibration{.age = a[0]}; }};
constexpr NexusForm kUniformForm{"uniform", "min, max",
                                 [](Numbers a) { return Calibration{.min = a[0], .max = a[1]}; }};

constexpr auto kBeautiForms = std::to_array<NexusForm>({
    kFixedForm,
    kUniformForm,
    {"normal", "mean, sd",
     [](Numbers a) { return Calibration{.density = density::normal(a[0], a[1])}; }},
    {"lognormal", "mean, sdlog", [](Numbers a) { return lognormal_by_mean(0, a[0], a[1]); }},
    {"offsetlognormal", "offset, mean, sdlog",
     [](Numbers a) { return lognormal_by_mean(a[0], a[1], a[2]); }},
    {"offsetexponential", "offset, mean",
     [](Numbers a) { return Calibration{.density = density::exponential(a[1], a[0])}; }},
    {"gamma", "shape, scale",
     [](Numbers a) { return Calibration{.density = density::gamma(a[0], 1 / a[1])}; }},
    {"offsetgamma", "offset, shape, scale",
     [](Numbers a) { return Calibration{.density = density::gamma(a[1], 1 / a[2], a[0])}; }},
});

constexpr auto kMrBayesForms = std::to_array<NexusForm>({
    kFixedForm,
    kUniformForm,
    {"truncatednormal", "min, mean, sd",
     [](Numbers a) { return Calibration{.min = a[0], .density = density::normal(a[1], a[2])}; }},
    {"lognormal", "mean, sd", [](Numbers a) { return lognormal_by_moments(0, a[0], a[1]); }},
    {"offsetlognormal", "min, mean, sd",
     [](Numbers a) { return lognormal_by_moments(a[0], a[1], a[2]); }},
    {"offsetexponential", "min, mean",
     [](Numbers a) {
       return Calibration{.density = density::exponential(excess_of_mean(a[0], a[1], 1), a[0])};
     }},
    {"gamma", "mean, sd", [](Numbers a) { return gamma_by_moments(0, a[0], a[1]); }},
    {"offsetgamma", "min, mean, sd", [](Numbers a) { return gamma_by_moments(a[0], a[1], a[2]); }},
});

}  // namespace

Calibration nexus_calibration(CalibrationDialect dialect, std::string_view name,
                              std::span<const double> arguments) {
  const auto& forms = dialect == CalibrationDialect::kBeauti ? kBeautiForms : kMrBayesForms;
  std::vector<const NexusForm*> meant;
  std::vector<std::string> names;
  for (const NexusForm& form : forms) {
    names.emplace_back(form.name);
    if (abbreviates(name, to_upper(form.name))) meant.push_back(&form);
  }
  if (meant.size() != 1) throw InputError(fmt::format("write one of {}.", short_list(names)));
  const NexusForm& form = *meant[0];
  if (std::ssize(arguments) != std::ranges::count(form.arguments, ',') + 1)
    throw InputError(fmt::format("write {}({}).", form.name, form.arguments));
  return form.make(arguments);
}

}  // namespace stemcrown::reading
