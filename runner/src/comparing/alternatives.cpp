#include "comparing/alternatives.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "comparing/finished_run.hpp"
#include "dating/paths_to_prior.hpp"
#include "inputs/data_digest.hpp"
#include "stemcrown/core/time_unit.hpp"

namespace stemcrown {
namespace {

constexpr const char* kAsGiven = "as given";

std::string type_in(const Json& section) {
  return section.is_object() && section.contains("type") && section["type"].is_string()
             ? boost::to_lower_copy(section["type"].get<std::string>())
             : "";
}

// Makes it that of the parameter times a factor. False if its density is not one that can be.
bool scale_parameter(Json& value, double factor) {
  if (value.is_number()) {
    value = factor * value.get<double>();
    return true;
  }
  static const std::set<std::string> kScalable{"exponential", "gamma",  "log_uniform",
                                               "lognormal",   "normal", "uniform"};
  if (!kScalable.contains(type_in(value))) return false;
  for (const auto& item : value.items()) {
    const std::string& key = item.key();
    if (!item.value().is_number() || key == "shape" || key == "sdlog") continue;
    const double number = item.value();
    item.value() = key == "meanlog" ? number + std::log(factor)
                   : key == "rate"  ? number / factor
                                    : number * factor;
  }
  return true;
}

class Planner {
 public:
  Planner(Config& config, const Json& held, const Analysis& given)
      : config_(config), held_(held), given_(given) {
    keep(kAsGiven, held, data_digest_text(config));
  }

  void add_listed(const Settings& list) {
    if (list.items().size() >= kMostComparedRuns)
      list.fail(fmt::format("has more than {} entries", kMostComparedRuns - 1));
    Problems problems;
    for (const Settings& entry : list.items()) problems.attempt([&] { add_entry(entry); });
    problems.raise();
  }

  void add_usual() {
    if (given_.partitions().empty() || !given_.has_data()) return;
    const Json& clock = config_.settings()["clock"].json();
    std::vector<std::pair<std::string, Json>> changes;
    for (const char* type : {"mixed", "lognormal", "autocorrelated", "strict"}) {
      if (type != type_in(clock)) changes.emplace_back(type, Json{{"type", type}});
    }
    const auto sharers = std::ranges::count_if(given_.partitions(), [&](const PartitionInput& p) {
      return !p.characters || clock.value("morphology", "") != "own";
    });
    if (sharers > 1 && type_in(clock) != "strict" && clock.contains("per_partition")) {
      const bool are_separate = clock["per_partition"] == true;
      changes.emplace_back(are_separate ? "shared rates" : "separate rates",
                           Json{{"per_partition", !are_separate}, {"variance_concentration", {}}});
    }
    for (const auto& change : changes) {
      Problems refusal;
      if (!refusal.attempt([&] { add(change.first, {{"clock", change.second}}); })) {
        config_.context().warnings.push_back(
            fmt::format(R"("{}" is not tried, since {})", change.first, refusal.found()[0]));
      }
    }
  }

  // A marginal likelihood is worth its cost only where another run has the same data.
  std::vector<Alternative> finish() {
    for (std::size_t i = 0; i < plan_.size(); ++i) {
      Json json = plan_[i].config;
      if (json["mcmc"].contains("marginal_likelihood") || json["data"].empty()) continue;
      if (!config_.settings()["compare"]["bayes_factors"].flag()) {
        plan_[i].why_no_evidence = "compare.bayes_factors is false";
      } else if (std::ranges::count(digests_, digests_[i]) < 2) {
        plan_[i].why_no_evidence = "no other run has the same data";
      }
      if (!plan_[i].why_no_evidence.empty()) continue;
      // It is fine enough for the verdicts, at a quarter of the cost of `true`.
      constexpr double kError = 0.5;
      json["mcmc"]["marginal_likelihood"] = kError;
      Problems refusal;
      if (refusal.attempt([&] { read(json); })) {
        plan_[i].config = std::move(json);
      } else {
        plan_[i].why_no_evidence =
            boost::trim_right_copy_if(refusal.found()[0], [](char c) { return c == '.'; });
      }
    }
    return std::move(plan_);
  }

 private:
  struct Reading {
    std::string digest;
    double dispersion;
  };

  Reading read(const Json& json) const {
    Config copy(config_, json);
    const Analysis analysis(copy, Analysis::Scope::kPosterior);
    if (analysis.marginal_error()) const PathsToPrior checked(analysis);
    return {data_digest_text(copy), analysis.dispersion()};
  }

  void add_entry(const Settings& entry) {
    constexpr std::size_t kLongestName = 100;
    if (!entry.is_object() || !entry.has("name"))
      entry.fail(
          R"(needs a name and some changes, as in {"name": "strict", "clock": {"type": "strict"}})");
    const std::string name = boost::trim_copy(entry["name"].text());
    if (name.empty() || name.size() > kLongestName)
      entry["name"].fail("must have from 1 to 100 characters");
    if (!names_.insert(name).second) entry["name"].fail("is that of another run; choose another");
    for (const char* key : {"compare", "plugins"}) {
      if (entry.has(key)) entry[key].fail("cannot differ between the runs; move it to the top");
    }
    Json changes = entry.json();
    changes.erase("name");
    if (changes.empty()) entry.fail("changes nothing; add the keys that differ from the config's");
    Problems faults;
    if (faults.attempt([&] { add(name, changes); })) return;
    std::vector<std::string> problems = faults.found();
    for (std::string& problem : problems)
      problem = fmt::format(R"(in the alternative "{}": {})", name, problem);
    throw InputError(problems);
  }

  void add(const std::string& name, const Json& changes) {
    Json json = held_;
    for (const auto& item : changes.items()) change(json, name, item.key(), item.value());
    if (!changes.contains("age_scale")) convert_scale(json);
    Reading reading = read(json);
    // Its default depends on the clock, and a change of clock is to change nothing else.
    if (reading.dispersion != given_.dispersion() && changes.size() == 1 &&
        changes.contains("clock")) {
      json["tree_prior"]["dispersion"] = given_.dispersion();
      reading = read(json);
    }
    keep(name, std::move(json), reading.digest);
  }

  // A section changes key by key. All else is replaced whole, and null removes it.
  void change(Json& json, const std::string& name, const std::string& key, const Json& value) {
    if (value.is_null()) {
      if (json.erase(key) == 0)
        throw InputError(key + " is null, but the config has none to remove");
      return;
    }
    if (!value.is_object() || !json.contains(key) || !json[key].is_object()) json[key] = value;
    if (!value.is_object()) return;
    Json& section = json[key];
    if (config_.settings().has(key)) drop_unsuited(section, name, key, value);
    for (const auto& item : value.items()) {
      section[item.key()] = item.value();
      if (item.value().is_null()) section.erase(item.key());
    }
  }

  // Of the keys that a clock or a tree prior has, those that mean nothing to its new type.
  void drop_unsuited(Json& section, const std::string& name, const std::string& kind,
                     const Json& changes) {
    const std::string before = type_in(config_.settings()[kind].json());
    const Component* now = config_.context().registry().find(kind, type_in(changes));
    if (now == nullptr || now->name == before) return;
    // Only that clock counts its variance per unit of time. The others count it over the time T.
    const double scale = given_.written().time_scale();
    const double factor = before == "autocorrelated"      ? scale
                          : now->name == "autocorrelated" ? 1 / scale
                                                          : 1;
    for (auto item = section.begin(); item != section.end();) {
      const std::string& key = item.key();
      bool stays = std::ranges::count(now->options, key, &Option::name) > 0;
      if (stays && factor != 1 && key.ends_with("variance") && !changes.contains(key)) {
        stays = scale_parameter(item.value(), factor);
        Context& context = config_.context();
        (stays ? context.notes : context.warnings)
            .push_back(fmt::format(
                R"("{}" has {}.{} {}, since only the autocorrelated clock counts it per unit of time)",
                name, kind, key, stays ? fmt::format("times {:.4g}", factor) : "at its default"));
      }
      item = stays ? std::next(item) : section.erase(item);
    }
  }

  void convert_scale(Json& json) const {
    const Json unit = json.value("time_unit", Json());
    const auto before = years_in(config_.time_unit());
    const auto now = years_in(unit.is_string() ? unit.get<std::string>() : "");
    if (before && now) json["age_scale"] = given_.written().time_scale() * (*before / *now);
  }

  void keep(const std::string& name, Json json, std::string digest) {
    std::string wanted;
    for (const char c : boost::to_lower_copy(name, std::locale::classic()))
      wanted += std::isalnum(c, std::locale::classic()) || c == '_' ? c : '-';
    boost::trim_if(wanted, [](char c) { return c == '-'; });
    if (wanted.empty()) wanted = "run";
    std::string folder = wanted;
    for (int copy = 2; std::ranges::count(plan_, folder, &Alternative::folder) > 0; ++copy)
      folder = fmt::format("{}-{}", wanted, copy);
    plan_.push_back({name, folder, std::move(json)});
    digests_.push_back(std::move(digest));
  }

  Config& config_;
  const Json& held_;
  const Analysis& given_;
  std::set<std::string> names_{kAsGiven};
  std::vector<Alternative> plan_;
  std::vector<std::string> digests_;
};

}  // namespace

std::vector<Option> compare_options() {
  using enum Option::Type;
  return {
      {"alternatives", kList,
       "Analyses to set beside the config's, each with a name and the keys that it changes. By "
       "default each clock, and shared against separate rates for the partitions."},
      {"calibrations", kAny,
       "Whether to test each calibration against the rest, or the names of those to test. By "
       "default true, unless alternatives are listed."},
      {"bayes_factors", kFlag, "Whether to work out the runs' marginal likelihoods.", "true"},
      {"target_ess", kNumber, "The ESS of an analysis that leaves a calibration out.", "200", {1}},
      {"runs", kList, "Folders of finished runs to compare, in place of any analysis."},
  };
}

Json with_scale_held(Json as_written, const Analysis& given) {
  as_written.erase("compare");
  as_written["age_scale"] = given.written().time_scale();
  return as_written;
}

std::vector<Alternative> plan_alternatives(Config& config, const Json& held,
                                           const Analysis& given) {
  Planner planner(config, held, given);
  if (const Settings section = config.section("compare", compare_options());
      section.has("alternatives")) {
    planner.add_listed(section["alternatives"]);
  } else {
    planner.add_usual();
  }
  return planner.finish();
}

}  // namespace stemcrown
