#include "dating/dating_check.hpp"

#include <fmt/format.h>
#include "dating/methods.hpp"
#include "dating/prior_ages.hpp"
#include "dating/tip_tables.hpp"
#include "inputs/stand_in_tree.hpp"
#include "inputs/topology_input.hpp"

namespace stemcrown {
namespace {

// The other sections are still worth checking, so they get a stand-in.
void check_without_tree(Inspection& found) {
  Job& job = found.job;
  Json json = found.as_written;
  use_stand_in_tree(json);
  json["data"] = Json::array();
  for (const char* key : {"outgroup", "tree_index", "topology", "factors"}) json.erase(key);
  json["tree_prior"].erase("shifts");
  Config copy(job.config, json);
  job.problems.attempt([&] { const Analysis analysis(copy, Analysis::Scope::kPosterior); });
}

void list_tip_ages(Inspection& found, const Analysis& analysis) {
  const std::vector<TipAge>& fossils = analysis.written().tip_ages();
  if (fossils.empty()) return;
  found.job.summary.add_list("tip_ages", fossils.size(), [&](std::size_t i) {
    const TipAge& fossil = fossils[i];
    found.say(fmt::format("tip {}: {}", fossil.name, given_age_words(analysis, fossil)));
    return Record{{"taxon", fossil.name}, {"min", fossil.min}, {"max", fossil.max}};
  });
}

void list_calibrations(Inspection& found, const Analysis& analysis) {
  Job& job = found.job;
  if (const auto& constraints = analysis.tree_prior().constraints) {
    const auto& names = analysis.tree_prior().node_names;
    for (const AgeConstraint& c : constraints->list()) {
      found.say(fmt::format("constraint: {} {} {}", names[c.older],
                            c.same_age ? "has the same age as" : "is older than",
                            names[c.younger]));
    }
  }
  list_tip_ages(found, analysis);
  const std::vector<Calibration> calibrations = all_calibrations(analysis);
  job.summary.add_list("calibrations", calibrations.size(), [&](std::size_t i) {
    const Calibration& c = calibrations[i];
    const int stem = c.node - analysis.tree().node_count();
    const int v = stem < 0 ? c.node : analysis.topology()->stems[stem].below;
    const int tips = analysis.tree().tips_below(v);
    found.say(fmt::format("calibration {} ({}{} tips): {}", c.name, stem < 0 ? "" : "the stem of ",
                          tips, c.describe()));
    return Record{{"name", c.name},
                  {"taxa", analysis.input().taxa(v)},
                  {"tips", tips},
                  {"description", c.describe()}};
  });
}

void judge_each_tree(Inspection& found, Json json) {
  Job& job = found.job;
  constexpr int kMostJudged = 20;
  Record verdicts = Record::array();
  for (int index = 1; index <= std::min(found.tree_count, kMostJudged); ++index) {
    json["tree_index"] = index;
    Config copy(job.config, json);
    Problems problems;
    const bool feasible =
        problems.attempt([&] { const Analysis analysis(copy, Analysis::Scope::kPrior); });
    verdicts.push_back({{"index", index}, {"feasible", feasible}, {"problems", problems.found()}});
    found.say(fmt::format("tree {}: {}", index,
                          feasible ? "feasible" : "conflicts: " + problems.found()[0]));
  }
  if (found.tree_count > kMostJudged) found.say("set tree_index to check a later tree");
  job.summary.add("trees", verdicts);
}

void check_analysis(Inspection& found, bool has_ages, const std::vector<std::string>& obstacles) {
  Job& job = found.job;
  if (!has_ages) {
    job.listener.note(
        R"(nothing is known of the ages yet; to date the tree, add a calibration such as {"node": "root", "min": 40, "max": 60})");
  }
  Json json = found.as_written;
  if (!has_ages) json["tree_prior"]["origin"] = 1;
  if (!has_ages && !obstacles.empty()) json["tip_ages"] = Json::array();
  Config copy(job.config, json);
  Problems problems;
  problems.attempt([&] {
    const Analysis analysis(copy, Analysis::Scope::kPosterior);
    if (has_ages) found.say(describe_analysis(analysis, copy));
    list_calibrations(found, analysis);
    if (!analysis.needs_fit()) {
      auto model = std::make_unique<Model>(make_rng(copy.seed()));
      analysis.build(*model);
      const Chain started(std::move(model));
    }
  });
  for (const std::string& problem : problems.found()) {
    // A tree that nobody has asked to date may be meant for another command.
    if (!has_ages && std::ranges::count(obstacles, problem) > 0) {
      job.listener.warn(problem);
    } else {
      job.problems.add(problem);
    }
  }
  if (copy.settings().has("prior"))
    job.problems.attempt([&] { copy.settings()["prior"].validate(prior_options()); });
  copy.tell(job.listener);
  if (has_ages) job.config.settings().json() = copy.settings().json();
  if (found.tree_count > 1 && !json.contains("tree_index")) judge_each_tree(found, json);
}

}  // namespace

void check_dating(Inspection& found) {
  Config& config = found.job.config;
  if (!found.has_tree &&
      !(infers_whole_tree(config.settings()) && found.job.problems.found().empty())) {
    found.job.tell();
    check_without_tree(found);
    const Settings& settings = config.settings();
    const bool is_calibrated =
        settings["calibrations"].is_text() || !settings["calibrations"].items().empty();
    if (found.job.problems.found().empty() && is_calibrated && !settings["data"].items().empty()) {
      found.job.problems.add(settings["calibrations"].place() +
                             R"(: need a "tree", since only an alignment can give the topology. )"
                             "A tree of lengths may serve as both");
    }
    return;
  }
  bool has_ages_in_files = found.has_calibration_labels;
  std::vector<std::string> obstacles;
  // Its faults and notes come again when the analysis is checked.
  Config copy(config, found.as_written);
  Problems().attempt([&] {
    Problems ignored;
    const auto input = read_tree_to_date(copy, ignored);
    has_ages_in_files = input->has_calibrations_in_files(copy);
    obstacles = input->obstacles(copy);
  });
  const Settings& settings = config.settings();
  const auto only_names = [](const Settings& item) {
    return item.is_object() && item.has("name") &&
           std::ranges::none_of(std::array{"min", "max", "age", "density"},
                                [&](const char* key) { return item.has(key); });
  };
  const bool has_ages = settings["calibrations"].is_text() ||
                        !std::ranges::all_of(settings["calibrations"].items(), only_names) ||
                        settings["tree_prior"].has("origin") || settings.has("tip_ages") ||
                        has_ages_in_files ||
                        (settings.has("clock") && settings["clock"].has("rate"));
  if (!found.tree_has_other_use || (has_ages && !settings["data"].items().empty()))
    check_analysis(found, has_ages, obstacles);
}

}  // namespace stemcrown
