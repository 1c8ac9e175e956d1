#include "experiments/experiment_setting.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string.hpp>
#include <cstdlib>

#include "config/json_text.hpp"
#include "dating/analysis.hpp"
#include "section_checks.hpp"
#include "shifts/shift_setup.hpp"
#include "stemcrown/commands/commands.hpp"
#include "stemcrown/io/output/fasta.hpp"
#include "stemcrown/io/output/output_file.hpp"
#include "stemcrown/shifts/sister_groups.hpp"

namespace stemcrown {
namespace {

class ScratchFolder {
 public:
  ScratchFolder() {
    std::string name = std::filesystem::temp_directory_path() / "stemcrown-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(), "cannot create " + name);
    path = name;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::filesystem::path path;
};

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

}  // namespace

ExperimentSetting::ExperimentSetting(Config& config, Json changes) : changes_(std::move(changes)) {
  const Settings experiment = config.settings()["experiment"];
  analysis_ = experiment["analysis"].text();
  Json json = config.settings().json();
  for (const auto& change : changes_.items())
    change_key(json, change.key(), change.value(), experiment);
  config_ = std::make_unique<Config>(config, json);
  if (json.contains("simulate")) simulator_.emplace(*config_);
  if (analysis_ == "shifts" || analysis_ == "simulated_shift") {
    read_shift_test();
    return;
  }
  // A mistake in the analysis would otherwise fail every replicate, one at a time.
  Json trial = analysed_config(nullptr, {});
  if (simulator_) {
    trial.update(
        {{"tree", "(A,B);"}, {"calibrations", Json::parse(R"([{"node": "root", "max": 1}])")}});
  }
  Config copy(config, trial);
  const Analysis analysis(
      copy, analysis_ == "run" ? Analysis::Scope::kPosterior : Analysis::Scope::kPrior);
}

void ExperimentSetting::read_shift_test() {
  if (!simulator_ || (analysis_ == "simulated_shift" && simulator_->recipe().shifts.size() != 1)) {
    config_->settings()["experiment"]["analysis"].fail(analysis_ == "shifts"
                                                           ? "needs a section \"simulate\""
                                                           : "needs one entry in simulate.shifts");
  }
  Config copy(*config_, analysed_config(nullptr, {}));
  family_ = read_rate_family(copy.settings()["tree_prior"], copy.context());
  origin_ = copy.settings()["tree_prior"].find_number("origin");
  Settings test = copy.section("shifts", shift_test_options());
  test.fill("simulations", "99");
  simulations_ = test["simulations"].integer();
}

Json ExperimentSetting::analysed_config(const Replicate* replicate,
                                        const std::filesystem::path& folder) const {
  const Json& whole = config_->settings().json();
  Json json = replicate == nullptr
                  ? whole
                  : simulator_->dating_config(*replicate, folder / "simulated.fasta");
  json.merge_patch(whole["experiment"]["overrides"]);
  for (const char* key : {"experiment", "simulate", "plugins"}) json.erase(key);
  return json;
}

std::vector<Measurement> ExperimentSetting::replicate(Rng& rng) const {
  return analysis_ == "simulated_shift" ? test_simulated_shift(rng)
         : analysis_ == "shifts"        ? scan(rng)
                                        : date(rng);
}

std::vector<Measurement> ExperimentSetting::test_simulated_shift(Rng& rng) const {
  std::vector<Measurement> found;
  for (const bool control : {false, true}) {
    const ShiftedTree made = simulator_->make(rng, control).tree;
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

std::vector<Measurement> ExperimentSetting::scan(Rng& rng) const {
  const DatedTree dated = simulator_->make(rng).tree.dated;
  const ShiftScan test(dated, origin_.value_or(dated.ages.back()), family_);
  std::vector<double> simulated(simulations_);
  for (double& value : simulated) value = test.simulate_largest(rng);
  std::ranges::sort(simulated);
  const double largest = test.largest();
  std::vector<Measurement> found{{"tree", "tips", 1.0 * dated.tree.tip_count()},
                                 {"tree", "log_ratio", largest}};
  if (simulated.empty()) return found;
  const double p_value = scan_p_value(largest, simulated);
  found.insert(found.end(), {{"tree", "p_value", p_value},
                             {"tree", "significant", p_value <= 0.05 ? 1.0 : 0.0}});
  return found;
}

std::vector<Measurement> ExperimentSetting::date(Rng& rng) const {
  const ScratchFolder scratch;
  std::optional<Replicate> made;
  std::map<std::vector<std::string>, double> true_ages;
  if (simulator_) {
    made = simulator_->make(rng);
    if (made->alignment)
      write_atomically(scratch.path / "simulated.fasta", to_fasta(*made->alignment));
    const DatedTree& dated = made->tree.dated;
    for (int v = dated.tree.tip_count(); v <= dated.tree.root(); ++v)
      true_ages[made->taxa(v)] = dated.ages[v];
  }
  const Request request{
      .config = config_->path(),
      .out = scratch.path / "out",
      .seed = rng(),
      .text = with_lasting_paths(analysed_config(made ? &*made : nullptr, scratch.path)).dump()};
  Listener silent;
  (analysis_ == "run" ? run_command : prior_command)(request, config_->context().registry(),
                                                     silent);
  const Json summary = Json::parse(read_text(request.out / "summary.json"));
  std::vector<Measurement> found;
  if (summary.contains("converged"))
    found.push_back({"run", "converged", summary["converged"] == true ? 1.0 : 0.0});
  for (const Json& node : summary["nodes"]) {
    if (node["mean"].is_null())
      throw InputError("the run ended before its first sample; raise mcmc.max_seconds");
    const auto name = node["name"].get<std::string>();
    const auto [low, high] = node["hpd"].get<std::array<double, 2>>();
    found.insert(found.end(), {{name, "mean", node["mean"].get<double>()},
                               {name, "hpd_low", low},
                               {name, "hpd_high", high}});
    const auto truth = true_ages.find(node["taxa"].get<std::vector<std::string>>());
    if (truth == true_ages.end()) continue;
    found.insert(found.end(),
                 {{name, "truth", truth->second},
                  {name, "covered", low <= truth->second && truth->second <= high ? 1.0 : 0.0}});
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
  for (const Json& changes : combinations) settings.emplace_back(config, changes);
  return settings;
}

void check_experiment(Config& config) { read_experiment(config); }

}  // namespace stemcrown
