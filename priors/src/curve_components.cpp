#include <fmt/format.h>

#include "stemcrown/core/calibrated_tree.hpp"
#include "stemcrown/core/error.hpp"
#include "stemcrown/priors/components.hpp"
#include "stemcrown/priors/rate_model.hpp"

namespace stemcrown {
namespace {

constexpr std::size_t kMaxCurvePoints = 10'000;

CurveSpec exponential_curve(Settings& settings, Context& context) {
  // A root's calibration can have a tail of any length, along which the rate would overflow.
  constexpr double kLargestExponent = 30;
  const double growth = settings["growth"].number();
  const double until = std::min(settings.find_number("until").value_or(kInfinity),
                                kLargestExponent / std::abs(growth));
  return {read_parameter(settings["present"], context, ""), [=](double present) {
            return RateCurve{
                [=](double age) { return present * std::exp(growth * std::min(age, until)); },
                {until}};
          }};
}

CurveSpec linear_curve(Settings& settings, Context& context) {
  const double slope = settings["slope"].number();
  const double until = settings.find_number("until").value_or(kInfinity);
  ParameterSpec start = read_parameter(settings["present"], context, "");
  const double least = start.is_free() ? std::max(0.0, start.prior->lower()) : start.value;
  const double oldest = context.shared<CalibratedTree>()->oldest_age();
  if (least + slope * std::min(until, oldest) < 0) {
    settings.fail(fmt::format(
        "this rate can fall below 0 at age {:.4g}, and the tree can reach {:.4g}; set \"until\" "
        "to a younger age, from which the rate stays level",
        -least / slope, oldest));
  }
  return {std::move(start), [=](double present) {
            return RateCurve{[=](double age) { return present + slope * std::min(age, until); },
                             {until}};
          }};
}

CurveSpec tabulated_curve(Settings& settings, Context& /*context*/) {
  const std::vector<double> ages = settings["ages"].numbers();
  const std::vector<double> rates = settings["rates"].numbers();
  if (ages.empty() || ages.size() != rates.size() || ages.size() > kMaxCurvePoints) {
    settings.fail(fmt::format("needs one rate for each of 1 to {} ages, but has {} for {}",
                              kMaxCurvePoints, rates.size(), ages.size()));
  }
  std::vector<std::pair<double, double>> points;
  for (std::size_t i = 0; i < ages.size(); ++i) points.emplace_back(ages[i], rates[i]);
  for (const char* key : {"ages", "rates"}) {
    for (const Settings& item : settings[key].items()) item.check_range(Option::kNotNegative);
  }
  std::ranges::sort(points);
  const auto repeated = std::ranges::adjacent_find(points, {}, &std::pair<double, double>::first);
  if (repeated != points.end()) {
    settings["ages"].fail(fmt::format("{} appears twice; keep one", repeated->first));
  }
  const auto interpolate = [points](double age) {
    const auto after = std::ranges::upper_bound(points, age, {}, &std::pair<double, double>::first);
    if (after == points.begin()) return after->second;
    const auto [low, rate] = after[-1];
    if (after == points.end()) return rate;
    return std::lerp(rate, after->second, (age - low) / (after->first - low));
  };
  return {{"", 1}, [=](double) { return RateCurve{interpolate, ages}; }};
}

CurveSpec read_curve(const Settings& settings, Context& context) {
  if (!settings.is_number()) return context.build<CurveSpec>("curve", settings);
  return {{"", settings.number()},
          [](double rate) { return RateCurve{[rate](double) { return rate; }}; }};
}

RateModel varying_rates(Settings& settings, Context& context) {
  const std::array curves{read_curve(settings["birth"], context),
                          read_curve(settings["death"], context)};
  RateModel model{{{curves[0].present}, {curves[1].present}}, {}};
  model.entries[0].spec.name = "birth";
  model.entries[1].spec.name = "death";
  model.entries.push_back({read_parameter(settings["sampling"], context, "sampling", 1), false});
  std::vector<double> event_ages{0};
  if (settings["events"].items().size() > kMaxCurvePoints) {
    settings["events"].fail(fmt::format("has more than {} events", kMaxCurvePoints));
  }
  for (Settings& event : settings["events"].items()) {
    event.validate(event_options());
    event_ages.push_back(event["age"].number());
    const std::string name = fmt::format("survival(at_{})", event_ages.back());
    model.entries.push_back({read_parameter(event["survival"], context, name, 1), false});
  }
  const double oldest = context.shared<CalibratedTree>()->oldest_age();
  model.make = [=](std::span<const double> values) {
    std::vector<SamplingEvent> events;
    events.reserve(event_ages.size());
    for (const double age : event_ages) events.push_back({age, values[2 + events.size()]});
    return std::make_shared<const VaryingBirthDeath>(curves[0].make(values[0]),
                                                     curves[1].make(values[1]), events, oldest);
  };
  try {
    model.make(model.medians());
  } catch (const InputError& error) {
    settings.fail(error.what());
  }
  return model;
}

}  // namespace

std::vector<Option> event_options() {
  return {{"age", Option::Type::kNumber, "When it happened.", Option::kRequired, Option::kPositive},
          {"survival", Option::Type::kParameter, "The fraction of lineages that passed it.",
           Option::kRequired, Option::kFraction}};
}

void register_rate_curves(Registry& registry) {
  using enum Option::Type;
  const Option present{"present", kParameter, "The rate at age 0.", Option::kRequired,
                       Option::kNotNegative};
  const Option until{"until", kNumber, "The age from which the rate stays level.", "",
                     Option::kPositive};
  registry.add(
      {"curve",
       "exponential",
       "present * exp(growth * age).",
       {present,
        {"growth", kNumber, "Positive if the rate was higher in the past.", Option::kRequired},
        until},
       exponential_curve});
  registry.add(
      {"curve",
       "linear",
       "present + slope * age.",
       {present,
        {"slope", kNumber, "Positive if the rate was higher in the past.", Option::kRequired},
        until},
       linear_curve});
  registry.add({"curve",
                "table",
                "Straight lines between given points, and level beyond them.",
                {{"ages", kList, "The points' ages.", Option::kRequired},
                 {"rates", kList, "The rate at each.", Option::kRequired}},
                tabulated_curve});
  std::vector<Option> options{
      {"birth", kCurve, "Births per lineage and unit of time.", Option::kRequired,
       Option::kPositive},
      {"death", kCurve, "Deaths per lineage and unit of time.", "0", Option::kNotNegative},
      {"sampling", kParameter, "The fraction of living species in the tree.", "1",
       Option::kFraction},
      Option{"events", kList, "Mass extinctions, each with an age and a survival.", "[]"}.holding(
          "event")};
  for (Option& option : common_tree_prior_options()) options.push_back(std::move(option));
  registry.add({"tree_prior", "varying", "Birth and death rates that are curves over age.", options,
                varying_rates});
}

}  // namespace stemcrown
