#include <fmt/format.h>

#include <numeric>

#include "dating/methods.hpp"
#include "results/results.hpp"
#include "section_checks.hpp"
#include "stemcrown/commands/commands.hpp"

namespace stemcrown {
namespace {

class Checker {
 public:
  Checker(const Request& request, const Registry& registry, Listener& listener)
      : config_(request, registry, {.faults = &problems_}),
        as_written_(config_.settings().json()),
        listener_(config_.listen(listener)),
        summary_("check", config_) {}

  Outcome run(ResultFolder& folder) {
    const Settings& settings = config_.settings();
    const bool has_tree = settings.has("tree") && problems_.attempt([&] { count_tips(); });
    count_sites();
    if (has_tree) look_for_ages();
    const bool dates = settings["calibrations"].is_text() ||
                       !settings["calibrations"].items().empty() ||
                       settings["tree_prior"].has("origin") || has_ages_in_files_;
    const bool has_other_job = settings.has("traits") || settings.has("shifts");
    if (!has_tree) {
      config_.tell(listener_);
      check_without_tree();
    } else if (!has_other_job || (dates && !settings["data"].items().empty())) {
      check_dating(dates);
    }
    if (has_tree && settings.has("shifts")) check_copy(check_shifts);
    if (settings.has("traits") && (has_tree || !settings.has("tree"))) check_copy(check_traits);
    if (settings.has("experiment")) {
      check_copy(check_experiment);
    } else if (settings.has("simulate")) {
      check_copy(check_simulation);
    }
    return finish(folder);
  }

 private:
  void say(const std::string& line) { text_ += line + '\n'; }

  void count_tips() {
    const auto [text, source] = tree_text(config_);
    const Settings& settings = config_.settings();
    const int index = settings.has("tree_index") ? settings["tree_index"].integer() : 1;
    const ChosenTree chosen = parse_one_tree(text, source, index - 1);
    int tips = 0;
    for (int v = 0; v < chosen.tree.node_count(); ++v) {
      tips += chosen.tree.is_tip(v) ? 1 : 0;
      has_ages_in_files_ |= looks_like_calibration(chosen.tree.labels[v]);
    }
    tree_count_ = chosen.tree_count;
    as_written_["tree"] = settings["tree"].json();
    summary_.add("tips", tips);
    summary_.add("tree_count", tree_count_);
    say(fmt::format("tree {} of {}: {} tips", index, tree_count_, tips));
  }

  // Its faults and notes come again when the analysis is checked.
  void look_for_ages() {
    Config copy(config_, as_written_);
    Problems().attempt([&] {
      const TreeInput input(copy, true);
      has_ages_in_files_ = input.has_calibrations_in_files(copy);
      obstacles_ = input.obstacles(copy);
    });
  }

  void count_sites() {
    Record partitions = Record::array();
    for (Settings& entry : config_.settings()["data"].items()) {
      problems_.attempt([&] {
        for (const PartitionSize& size : measure_data(entry, config_.context())) {
          partitions.push_back({{"name", size.name},
                                {"sequences", size.sequences},
                                {"sites", std::llround(size.sites)},
                                {"kind", size.kind}});
          say(fmt::format("partition {}: {} sequences, {}", size.name, size.sequences,
                          size.sites > 0 ? fmt::format("{:.0f} sites of {}", size.sites, size.kind)
                                         : "as a Hessian"));
        }
      });
    }
    summary_.add("partitions", partitions);
  }

  void check_copy(void (*check)(Config&)) {
    Config copy(config_, as_written_);
    problems_.attempt([&] { check(copy); });
    copy.tell(listener_);
  }

  // The other sections are still worth checking, so they get a stand-in.
  void check_without_tree() {
    Json json = as_written_;
    json.update({{"tree", "(A,B);"},
                 {"data", Json::array()},
                 {"calibrations", Json::parse(R"([{"node": "root", "max": 1}])")}});
    for (const char* key : {"outgroup", "tree_index", "factors"}) json.erase(key);
    json["tree_prior"].erase("shifts");
    Config copy(config_, json);
    problems_.attempt([&] { const Analysis analysis(copy, Analysis::Scope::kPosterior); });
  }

  void check_dating(bool has_ages) {
    if (!has_ages) {
      listener_.note(
          R"(nothing is known of the ages yet; to date the tree, add a calibration such as {"node": "root", "min": 40, "max": 60})");
    }
    Json json = as_written_;
    if (!has_ages) json["tree_prior"]["origin"] = 1;
    Config copy(config_, json);
    Problems own;
    own.attempt([&] {
      const Analysis analysis(copy, Analysis::Scope::kPosterior);
      if (has_ages) say(describe_analysis(analysis, copy));
      list_calibrations(analysis);
      if (!analysis.needs_fit()) {
        auto model = std::make_unique<Model>(make_rng(copy.seed()));
        analysis.build(*model);
        const Chain started(std::move(model));
      }
    });
    for (const std::string& problem : own.found()) {
      // A tree that nobody has asked to date may be meant for another command.
      if (!has_ages && std::ranges::count(obstacles_, problem) > 0) {
        listener_.warn(problem);
      } else {
        problems_.add(problem);
      }
    }
    if (copy.settings().has("prior"))
      problems_.attempt([&] { copy.settings()["prior"].validate(prior_options()); });
    copy.tell(listener_);
    if (has_ages) config_.settings().json() = copy.settings().json();
    if (tree_count_ > 1 && !json.contains("tree_index")) judge_each_tree(json);
  }

  void list_calibrations(const Analysis& analysis) {
    const auto& calibrations = analysis.written().calibrations();
    summary_.add_list("calibrations", calibrations.size(), [&](std::size_t i) {
      const Calibration& c = calibrations[i];
      const int tips = analysis.tree().tips_below(c.node);
      say(fmt::format("calibration {} ({} tips): {}", c.name, tips, c.describe()));
      return Record{{"name", c.name},
                    {"taxa", analysis.input().taxa(c.node)},
                    {"tips", tips},
                    {"description", c.describe()}};
    });
  }

  void judge_each_tree(Json json) {
    constexpr int kMostJudged = 20;
    Record verdicts = Record::array();
    for (int index = 1; index <= std::min(tree_count_, kMostJudged); ++index) {
      json["tree_index"] = index;
      Config copy(config_, json);
      Problems own;
      const bool feasible =
          own.attempt([&] { const Analysis analysis(copy, Analysis::Scope::kPrior); });
      verdicts.push_back({{"index", index}, {"feasible", feasible}, {"problems", own.found()}});
      say(fmt::format("tree {}: {}", index,
                      feasible ? "feasible" : "conflicts: " + own.found()[0]));
    }
    if (tree_count_ > kMostJudged) say("set tree_index to check a later tree");
    summary_.add("trees", verdicts);
  }

  Outcome finish(ResultFolder& folder) {
    Outcome outcome;
    std::set<std::string> seen;
    for (const std::string& problem : problems_.found()) {
      if (seen.insert(problem).second) outcome.problems.push_back(problem);
    }
    say(seen.empty() ? "no problems" : fmt::format("problems: {}", seen.size()));
    outcome.table = text_;
    summary_.add("problems", outcome.problems);
    folder.open(config_);
    summary_.write(folder);
    return outcome;
  }

  Problems problems_;
  Config config_;
  Json as_written_;
  Listener& listener_;
  SummaryFile summary_;
  std::string text_;
  int tree_count_ = 0;
  bool has_ages_in_files_ = false;
  std::vector<std::string> obstacles_;
};

}  // namespace

Outcome check_command(const Request& request, const Registry& registry, Listener& listener) {
  ResultFolder folder(request);
  return Checker(request, registry, listener).run(folder);
}

}  // namespace stemcrown
