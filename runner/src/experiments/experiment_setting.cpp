#include "experiments/experiment_setting.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string.hpp>

#include "dating/prior_ages.hpp"
#include "experiments/setting_defaults.hpp"
#include "inputs/stand_in_tree.hpp"
#include "shifts/shift_setup.hpp"
#include "stemcrown/io/output/fasta.hpp"
#include "stemcrown/shifts/sister_groups.hpp"

namespace stemcrown {
namespace {

// `key` is such as "simulate.shifts[0].age".
void change_key(Json& config, const std::string& key, const Json& value, const Settings& place) {
  std::vector<std::string> steps;
  boost::split(steps, key, boost::is_any_of(".[]"), boost::token_compress_on);
  std::erase(steps, "");
  Json* at = &config;
  for (const std::string& step : steps) {
    const bool is_index = boost::all(step, boost::is_digit()) && step.size() < 9;
    if (is_index ? !at->is_array() || std::stoul(step) >= at->size()
                 : !at->is_object() && !at->is_null()) {
      place.fail(
          fmt::format("the config has no place {}; write it as in simulate.shifts[0].age", key));
    }
    at = is_index ? &(*at)[std::stoul(step)] : &(*at)[step];
  }
  *at = value;
}

// An analysis within a replicate says nothing, but stops with the experiment.
class ReplicateListener final : public Listener {
 public:
  explicit ReplicateListener(Watch& watch) : watch_(watch) {}
  bool cancelled() override { return watch_.is_stopped(); }

 private:
  Watch& watch_;
};

}  // namespace

std::vector<Option> experiment_options() {
  using enum Option::Type;
  return {
      {"analysis",
       kText,
       "What is done with each replicate.",
       Option::kRequired,
       {},
       {"run", "prior", "shifts", "simulated_shift"}},
      {"replicates", kInteger, "For each setting.", "1", {1, 1e8}},
      {"grid", kObject, R"(For each key to vary, such as "tree_prior.birth", a list of values.)",
       "{}"},
      {"cases", kList, "Objects of such keys with one value each, for changes that go together.",
       "[{}]"},
      {"overrides", kObject, "Keys that the analysis has in place of the simulation's.", "{}"},
      time_limit_option(),
  };
}

ExperimentSetting::ExperimentSetting(Config& config, std::size_t number, Json changes)
    : changes_(std::move(changes)) {
  const Settings experiment = config.settings()["experiment"];
  analysis_ = experiment["analysis"].text();
  Json json = config.settings().json();
  for (const auto& change : changes_.items())
    change_key(json, change.key(), change.value(), experiment);
  SettingDefaults of_simulation(config, number, "simulation");
  config_ = std::make_unique<Config>(config, json, of_simulation.earlier());
  if (json.contains("simulate")) simulator_.emplace(*config_);
  if (simulator_ && simulator_->makes_characters()) {
    config_->settings()["simulate"]["characters"].fail(
        R"(an experiment makes one matrix; give "sites" and the model mk in its place)");
  }
  of_simulation.keep(*config_, /*has_stand_in=*/false);

  // A mistake in the analysis would otherwise fail every replicate, one at a time.
  const bool dates = analysis_ == "run" || analysis_ == "prior";
  Json trial = analysed_config(nullptr);
  if (dates && simulator_) {
    use_stand_in_tree(trial);
    if (simulator_->makes_alignment()) trial.emplace("clock", Json::object());
  }
  SettingDefaults of_analysis(config, number, "analysis");
  Config analysed(config, trial, of_analysis.earlier());
  if (dates) {
    const Analysis checked(
        analysed, analysis_ == "run" ? Analysis::Scope::kPosterior : Analysis::Scope::kPrior);
  } else {
    read_shift_test(analysed);
  }
  analysis_defaults_ = of_analysis.keep(analysed, dates && simulator_);
}

void ExperimentSetting::read_shift_test(Config& analysed) {
  if (!simulator_ || (analysis_ == "simulated_shift" && simulator_->recipe().shifts.size() != 1)) {
    config_->settings()["experiment"]["analysis"].fail(analysis_ == "shifts"
                                                           ? "needs a section \"simulate\""
                                                           : "needs one entry in simulate.shifts");
  }
  family_ = read_rate_family(analysed.settings()["tree_prior"], analysed.context());
  origin_ = analysed.settings()["tree_prior"].find_number("origin");
  Settings test = analysed.section("shifts", shift_test_options());
  if (test.has("trees"))
    test["trees"].fail("an experiment tests the trees that it makes; remove it");
  test.fill("simulations", "99");
  simulations_ = test["simulations"].integer();
}

Json ExperimentSetting::analysed_config(const Replicate* replicate) const {
  const Json& whole = config_->settings().json();
  Json json =
      replicate == nullptr ? whole : simulator_->dating_config(*replicate, HeldAlignment::kName);
  json.merge_patch(whole["experiment"]["overrides"]);
  for (const char* key : {"experiment", "simulate", "plugins"}) json.erase(key);
  return json;
}

std::vector<Measurement> ExperimentSetting::replicate(Rng& rng, Watch& watch) const {
  return analysis_ == "simulated_shift" ? test_simulated_shift(rng, watch)
         : analysis_ == "shifts"        ? scan(rng, watch)
                                        : date(rng, watch);
}

std::vector<Measurement> ExperimentSetting::test_simulated_shift(Rng& rng, Watch& watch) const {
  std::vector<Measurement> found;
  for (const bool control : {false, true}) {
    const ShiftedTree made = simulator_->make(rng, watch.pulse(), control).tree;
    const auto& [tree, ages] = made.dated;
    const int v = made.shifted[0];
    const DatedShiftTest test(tree, origin_.value_or(ages.back()), family_);
    const SisterStatistics sisters = SisterGroups(tree, ages).at(v);
    const char* item = control ? "control" : "shift";
    found.insert(found.end(),
                 {{item, "log_ratio", test.log_ratio(v, simulator_->recipe().shifts[0].age)},
                  {item, "slowinski_guyer", sisters.slowinski_guyer},
                  {item, "mcconway_sims", sisters.mcconway_sims},
                  {item, "perfect_information", sisters.perfect_information}});
  }
  return found;
}

std::vector<Measurement> ExperimentSetting::scan(Rng& rng, Watch& watch) const {
  const DatedTree dated = simulator_->make(rng, watch.pulse()).tree.dated;
  const ShiftScan test(dated, origin_.value_or(dated.ages.back()), family_);
  std::vector<double> simulated(simulations_);
  for (double& value : simulated) value = test.simulate_largest(rng, watch.pulse());
  std::ranges::sort(simulated);
  const double largest = test.largest(watch.pulse());
  std::vector<Measurement> found{{"tree", "tips", 1.0 * dated.tree.tip_count()},
                                 {"tree", "log_ratio", largest}};
  if (simulated.empty()) return found;
  const double p_value = scan_p_value(largest, simulated);
  found.insert(found.end(), {{"tree", "p_value", p_value},
                             {"tree", "significant", p_value <= 0.05 ? 1.0 : 0.0}});
  return found;
}

std::vector<Measurement> ExperimentSetting::date(Rng& rng, Watch& watch) const {
  std::optional<Replicate> made;
  HeldAlignment alignment;
  std::map<std::vector<std::string>, double> true_ages;
  if (simulator_) {
    made = simulator_->make(rng, watch.pulse());
    if (made->alignment) alignment.text = to_fasta(*made->alignment);
    const DatedTree& dated = made->tree.dated;
    for (int v = dated.tree.tip_count(); v <= dated.tree.root(); ++v)
      true_ages[made->taxa(v)] = dated.ages[v];
  }
  Json json = analysed_config(made ? &*made : nullptr);
  json["seed"] = rng();
  Config config(*config_, json, analysis_defaults_);
  const bool samples = analysis_ == "run";
  Analysis analysis(config, samples ? Analysis::Scope::kPosterior : Analysis::Scope::kPrior,
                    &alignment);
  if (analysis.topology() != nullptr) {
    throw InputError(
        R"(an experiment compares the ages of nodes, so it needs a binary "tree" and a fixed topology)");
  }

  std::vector<Measurement> found;
  std::vector<Summary> ages;
  ReplicateListener silent(watch);
  if (samples) {
    if (analysis.needs_fit()) analysis.fit(config, 1, watch.pulse());
    Posterior posterior(analysis, analysis.sampler_options(), {.monitor = &silent});
    if (watch.is_stopped()) throw Stopped();
    if (posterior.result.traces.sample_count() == 0)
      throw InputError("the run ended before its first sample; raise mcmc.max_seconds");
    found.push_back({"run", "converged", posterior.result.converged ? 1.0 : 0.0});
    ages = std::move(posterior.ages);
  } else {
    ages = PriorAges(analysis, config, 1, silent).summaries;
    if (watch.is_stopped()) throw Stopped();
  }
  for (int v = analysis.tree().tip_count(); v <= analysis.tree().root(); ++v) {
    const std::string& name = analysis.tree_prior().node_names[v];
    const Summary& age = ages[v - analysis.tree().tip_count()];
    found.insert(found.end(), {{name, "mean", age.mean},
                               {name, "hpd_low", age.hpd_low},
                               {name, "hpd_high", age.hpd_high}});
    const auto [first, second] = analysis.input().taxa(v);
    const auto truth = true_ages.find({first, second});
    if (truth == true_ages.end()) continue;
    const bool covered = age.hpd_low <= truth->second && truth->second <= age.hpd_high;
    found.insert(found.end(),
                 {{name, "truth", truth->second}, {name, "covered", covered ? 1.0 : 0.0}});
  }
  return found;
}

std::vector<ExperimentSetting> read_experiment(Config& config) {
  constexpr std::size_t kMostSettings = 10'000;
  const Settings experiment = config.section("experiment", experiment_options());
  std::vector<Json> combinations;
  for (Settings& changes : experiment["cases"].items()) {
    changes.check({"", Option::Type::kObject, ""});
    combinations.push_back(changes.json());
  }
  for (const auto& axis : experiment["grid"].json().items()) {
    const std::vector<Settings> values = experiment["grid"][axis.key()].items();
    if (combinations.size() * values.size() > kMostSettings)
      experiment["grid"].fail("gives more than 10,000 settings");
    std::vector<Json> longer;
    for (const Json& combination : combinations) {
      for (const Settings& value : values)
        longer.emplace_back(combination)[axis.key()] = value.json();
    }
    combinations = std::move(longer);
  }
  if (combinations.empty())
    experiment.fail("has no settings, since a list in it is empty; fill or remove that");
  std::vector<ExperimentSetting> settings;
  settings.reserve(combinations.size());
  for (const Json& changes : combinations)
    settings.emplace_back(config, settings.size() + 1, changes);
  return settings;
}

}  // namespace stemcrown
