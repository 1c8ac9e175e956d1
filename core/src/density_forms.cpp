#include "stemcrown/core/density_forms.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "stemcrown/core/error.hpp"

namespace stemcrown {
namespace {

std::vector<DensityForm> list_density_forms() {
  using A = std::span<const double>;
  using Argument = DensityForm::Argument;
  const Argument min{"min", "The lower bound."};
  const Argument max{"max", "The upper bound."};
  const Argument below{"below", "The probability of a value under min.", 0.025};
  const Argument above{"above", "The probability of a value over max.", 0.025};
  const Argument offset{"offset", "Added to the value.", 0};
  const Argument location{"location", "Where the density lies."};
  const Argument scale{"scale", "How wide it is."};
  const Argument skew{"shape", "The skew: positive towards larger values."};
  return {
      {"uniform",
       "Flat between hard bounds.",
       {min, max},
       [](A a) { return density::uniform(a[0], a[1]); }},
      {"log_uniform",
       "Flat on the log scale.",
       {min, max},
       [](A a) { return density::log_uniform(a[0], a[1]); }},
      {"soft_uniform",
       "Flat between soft bounds: MCMCtree's B.",
       {min, max, below, above},
       [](A a) { return density::soft_uniform(a[0], a[1], a[2], a[3]); }},
      {"soft_min",
       "A soft minimum with a Cauchy tail: MCMCtree's L.",
       {min,
        below,
        {"p", "The mode is at min * (1 + p).", 0.1},
        {"c", "The tail's scale is min * c.", 1}},
       [](A a) { return density::soft_min(a[0], a[1], a[2], a[3]); }},
      {"soft_max",
       "Flat up to a soft maximum: MCMCtree's U.",
       {max, above},
       [](A a) { return density::soft_max(a[0], a[1]); }},
      {"normal",
       "Normal, cut at 0.",
       {{"mean", "The mean."}, {"sd", "The standard deviation."}},
       [](A a) { return density::normal(a[0], a[1]); }},
      {"lognormal",
       "Lognormal above an offset.",
       {{"meanlog", "The mean of the log."},
        {"sdlog", "The standard deviation of the log."},
        offset},
       [](A a) { return density::lognormal(a[0], a[1], a[2]); }},
      {"gamma",
       "Gamma above an offset.",
       {{"shape", "The shape."}, {"rate", "The mean is shape / rate."}, offset},
       [](A a) { return density::gamma(a[0], a[1], a[2]); }},
      {"exponential",
       "Exponential above an offset.",
       {{"mean", "The mean of the part above the offset."}, offset},
       [](A a) { return density::exponential(a[0], a[1]); }},
      {"beta",
       "Beta, stretched between two bounds.",
       {{"alpha", "The first shape."},
        {"beta", "The second shape."},
        {min.name, min.description, 0},
        {max.name, max.description, 1}},
       [](A a) { return density::beta(a[0], a[1], a[2], a[3]); }},
      {"skew_normal",
       "MCMCtree's SN.",
       {location, scale, skew},
       [](A a) { return density::skew_normal(a[0], a[1], a[2]); }},
      {"skew_t",
       "MCMCtree's ST.",
       {location, scale, skew, {"df", "The degrees of freedom."}},
       [](A a) { return density::skew_t(a[0], a[1], a[2], a[3]); }},
  };
}

}  // namespace

std::vector<double> DensityForm::completed(std::span<const double> first) const {
  const std::size_t required =
      std::ranges::count(arguments, std::optional<double>(), &Argument::fallback);
  if (first.size() < required || first.size() > arguments.size()) {
    throw InputError(fmt::format("{} takes {} parameters, and {} optional ones", name, required,
                                 arguments.size() - required));
  }
  std::vector<double> values(first.begin(), first.end());
  for (const Argument& argument : std::span(arguments).subspan(first.size()))
    values.push_back(argument.fallback.value_or(0));
  return values;
}

const std::vector<DensityForm>& density_forms() {
  static const std::vector<DensityForm> kForms = list_density_forms();
  return kForms;
}

const DensityForm& density_form(std::string_view name) {
  const auto form = std::ranges::find(density_forms(), name, &DensityForm::name);
  if (form == density_forms().end())
    throw InputError(fmt::format("there is no density \"{}\"", name));
  return *form;
}

DensityPtr make_density(std::string_view name, std::span<const double> first) {
  const DensityForm& form = density_form(name);
  return form.make(form.completed(first));
}

}  // namespace stemcrown
