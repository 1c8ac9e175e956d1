#include "results/migration.hpp"

#include <set>

#include "stemcrown/mcmc/stored.hpp"

namespace stemcrown {
namespace {

constexpr const char* kReleaseOfFormat1 = "0.1.0";

}  // namespace

void migrate_inputs_of_format1(Json& content) {
  content["release"] = kReleaseOfFormat1;
  // It did not record which values the user gave, so any of them may be a default. An empty section
  // was stored as null, and what holds one is left to today's defaults.
  const Json config = content.at("inputs").unflatten();
  Json& defaults = content["defaults"] = Json::object();
  std::set<std::string> seen;
  for (const auto& item : content.at("inputs").items()) {
    for (Json::json_pointer at(item.key()); !at.empty() && seen.insert(at.to_string()).second;
         at.pop_back()) {
      const Json leaves = config.at(at).flatten();
      if (std::ranges::any_of(leaves, &Json::is_null)) break;
      defaults[at.to_string()] = config.at(at);
    }
  }
  // Keys that came later, or whose defaults may differ, at the values that give the model as it
  // was.
  const std::string scope = config.value("command", "") == "experiment" ? kEverySetting : "";
  defaults.emplace(scope + "/clock/type", "lognormal");
  defaults[scope + "/mcmc/prior_only_drops"] = "sequences";
  defaults[scope + "/mcmc/samples_per_tree"] = 1;
  defaults[scope + "/tree_prior/dispersion"] = 0;
  for (int i = 0; seen.contains("/data/" + std::to_string(i)); ++i)
    defaults[scope + "/data/" + std::to_string(i) + "/approximation"] = "plain";
}

// The variables lay end to end, in the order in which the model still adds them.
void migrate_chains_of_format1(Json& state, const ModelBuilder& build) {
  Model model(make_rng(0));
  build(model);
  state["release"] = kReleaseOfFormat1;
  state["position"]["kept_rounds"] = 0;
  for (Json& chain : state.at("chains")) {
    const std::vector<double> numbers = load_numbers(chain.at("variables"));
    expect_same_model(numbers.size() == model.state.all().size());
    chain["variables"] = Json::array();
    for (const Variable& variable : model.state.variables()) {
      chain["variables"].push_back(
          {{"name", model.state.name(variable)},
           {"values", store_numbers(std::span(numbers).subspan(variable.offset, variable.size))}});
    }
    chain["mark"] = chain.at("samples").is_object() ? chain.at("samples") : Json();
  }
}

}  // namespace stemcrown
