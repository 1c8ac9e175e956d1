// A tree's calibrations, gathered from its labels, the config and the NEXUS commands of its files.

#include <fmt/format.h>

#include <algorithm>

#include "inputs/alignment_input.hpp"
#include "inputs/calibration_table.hpp"
#include "inputs/tree_input.hpp"
#include "stemcrown/commands/calibration_entry.hpp"

namespace stemcrown {
namespace {

using AssumedClade = NexusAssumptions::Clade;

/// In ascending order, without those that the tree lacks.
std::vector<int> tips_named(const std::vector<std::string>& names, const TreeInput& input) {
  std::vector<int> tips;
  for (const std::string& name : names) {
    if (const auto tip = input.tips().find(name)) tips.push_back(*tip);
  }
  std::ranges::sort(tips);
  return tips;
}

/// Those of `others` that descend from the common ancestor of `tips`.
std::vector<std::string> intruders(const std::vector<int>& tips, const std::vector<int>& others,
                                   const TreeInput& input) {
  std::vector<std::string> names;
  if (tips.empty()) return names;
  const int crown = input.common_ancestor(tips.front(), tips.back());
  for (const int tip : others) {
    if (input.tree().contains(crown, tip)) names.push_back(input.tip_names()[tip]);
  }
  return names;
}

[[noreturn]] void refuse_clade(const AssumedClade& clade, const std::string& problem) {
  throw InputError(fmt::format("{}: {} {}: {}", clade.calibration.place, clade.command,
                               clade.calibration.name, problem));
}

void check_constraint(const AssumedClade& clade, const TreeInput& input) {
  const std::vector<int> inside = tips_named(clade.taxa, input);
  const std::vector<int> outside = tips_named(clade.others, input);
  const std::vector<std::string> extra = intruders(inside, outside, input);
  const bool is_partial = std::ssize(inside) + std::ssize(outside) < input.tree().tip_count();
  if (input.topology() != Topology::kFixed &&
      (clade.kind == AssumedClade::Kind::kForbidden ||
       (is_partial && (input.topology() == Topology::kFree || !extra.empty())))) {
    refuse_clade(
        clade,
        "negative and partial constraints cannot be kept while the topology moves. Make it "
        "a hard one, or remove it.");
  }
  if (clade.kind == AssumedClade::Kind::kForbidden) {
    if (extra.empty() && inside.size() > 1)
      refuse_clade(
          clade, "the tree has this forbidden clade. Give another tree, or remove the constraint.");
  } else if (!extra.empty() &&
             (input.topology() == Topology::kFree || !intruders(outside, inside, input).empty())) {
    refuse_clade(clade,
                 fmt::format("in the tree, the node of these taxa also holds {}. Give a tree "
                             "that has the clade, or remove the constraint.",
                             short_list(extra)));
  }
}

int calibrated_node(const AssumedClade& clade, const TreeInput& input) {
  if (clade.kind == AssumedClade::Kind::kRoot) return input.tree().root();
  std::vector<std::string> absent = clade.taxa;
  std::erase_if(absent,
                [&](const std::string& name) { return input.tips().find(name).has_value(); });
  if (!absent.empty()) {
    refuse_clade(clade, fmt::format("the tree lacks {}, so the node may be another. Remove them "
                                    "from the set, or remove the calibration.",
                                    short_list(absent)));
  }
  const std::vector<int> tips = tips_named(clade.taxa, input);
  if (const auto extra = intruders(tips, tips_named(clade.others, input), input); !extra.empty()) {
    refuse_clade(clade,
                 fmt::format("its taxa must be a clade, but in the tree their node also holds "
                             "{}. Add those to the set, or remove the calibration.",
                             short_list(extra)));
  }
  return input.common_ancestor(tips.front(), tips.back());
}

void add_assumed_calibration(const AssumedClade& clade, const TreeInput& input, Context& context,
                             std::vector<Calibration>& calibrations) {
  Calibration own = clade.calibration;
  own.node = calibrated_node(clade, input);
  if (clade.kind == AssumedClade::Kind::kRoot) own.name = input.default_name(own.node);
  for (const Calibration& other : calibrations) {
    if (other.node != own.node) continue;
    // The files of several genes repeat one calibration, and so may the config.
    if (other.describe() == own.describe()) return;
    if ((other.density && own.density) || clade.command == "PRSET") {
      refuse_clade(clade, fmt::format("this node is also calibrated at {}, and one fossil must not "
                                      "count twice. Remove one of the two.",
                                      other.place));
    }
  }
  context.notes.push_back(fmt::format("{}: as the file asks ({}), {} is calibrated: {}", own.place,
                                      clade.command, own.name, own.describe()));
  calibrations.push_back(std::move(own));
}

// Adds a file's calibrations to those found so far, and checks the rest of what it assumes against
// the tree and the config.
void apply_assumptions(const NexusAssumptions& file, const TreeInput& input, Config& config,
                       std::vector<Calibration>& calibrations, Problems& problems) {
  Context& context = config.context();
  std::ranges::copy(file.notes, std::back_inserter(context.notes));
  for (const std::string& obstacle : file.obstacles) problems.add(obstacle);
  std::vector<std::string> kept;
  for (const int tip : tips_named(file.deleted, input)) kept.push_back(input.tip_names()[tip]);
  if (!kept.empty()) {
    problems.add(
        fmt::format("{}: DELETE leaves out {}, but the tree has them. Prune the tree, or "
                    "remove the command.",
                    file.deleted_place, short_list(kept)));
  }
  const Settings& settings = config.settings();
  if (!file.rate_place.empty() && !settings["data"].items().empty() &&
      !(settings.has("clock") && settings["clock"].has("rate"))) {
    problems.add(file.rate_place +
                 ": PRSET clockratepr is not read, and the dates depend on it. Give the prior on "
                 "the rate as clock.rate in the config, or remove it.");
  }
  // As in MrBayes, the prior on the tree's age gives way to the file's calibration of the root.
  const AssumedClade* tree_age = nullptr;
  bool has_root_age = false;
  for (const AssumedClade& clade : file.clades) {
    problems.attempt([&] {
      if (!clade.is_calibrated()) {
        check_constraint(clade, input);
      } else if (clade.command == "PRSET") {
        tree_age = &clade;
      } else {
        has_root_age |= calibrated_node(clade, input) == input.tree().root();
        add_assumed_calibration(clade, input, context, calibrations);
      }
    });
  }
  if (tree_age != nullptr && !has_root_age)
    problems.attempt([&] { add_assumed_calibration(*tree_age, input, context, calibrations); });
}

// The calibrations that the config leaves out go to `names`, as entries with no age do.
void leave_out(std::vector<Calibration>& calibrations, std::vector<Calibration>* names,
               const Config& config, Problems& problems) {
  std::set<std::string> unwanted;
  if (config.settings().has("leave_out")) {
    std::vector<std::string> known;
    known.reserve(calibrations.size());
    for (const Calibration& c : calibrations) known.push_back(c.name);
    problems.attempt([&] {
      for (const Settings& item : config.settings()["leave_out"].items()) {
        const std::string name = item.text();
        if (unwanted.insert(name).second && std::ranges::find(known, name) == known.end()) {
          const std::string nearest = nearest_word(name, known);
          item.fail(fmt::format("no calibration is named \"{}\". {}", name,
                                nearest.empty() ? "`stemcrown check` lists their names."
                                                : "Did you mean \"" + nearest + "\"?"));
        }
      }
    });
  }
  std::erase_if(calibrations, [&](const Calibration& c) {
    if (!unwanted.contains(c.name) && !config.calibration_edit.left_out.contains({c.place, c.name}))
      return false;
    if (names != nullptr) names->push_back({.node = c.node, .name = c.name, .place = c.place});
    return true;
  });
}

}  // namespace

std::vector<TreeInput::Listed> TreeInput::assumed_clades(Config& config) const {
  std::vector<NexusAssumptions> files = read_alignment_assumptions(config);
  files.push_back(assumptions_);
  std::vector<Listed> listed;
  for (const NexusAssumptions& file : files) {
    for (const AssumedClade& clade : file.clades) {
      std::vector<int> tips = tips_named(clade.taxa, *this);
      if (clade.kind != AssumedClade::Kind::kForbidden && !tips.empty())
        listed.push_back({std::move(tips), clade.calibration.place});
    }
  }
  return listed;
}

bool TreeInput::has_calibrations_in_files(Config& config) const {
  const auto calibrates = [](const NexusAssumptions& file) {
    return std::ranges::any_of(file.clades, &NexusAssumptions::Clade::is_calibrated);
  };
  return !named_.calibrations.empty() || calibrates(assumptions_) ||
         std::ranges::any_of(read_alignment_assumptions(config), calibrates);
}

std::vector<Calibration> TreeInput::read_calibrations(Config& config, Problems& problems,
                                                      std::vector<Calibration>* names) const {
  constexpr std::size_t kMaxCalibrations = 100'000;
  for (const std::string& obstacle : obstacles(config)) problems.add(obstacle);
  std::vector<Calibration> calibrations;
  calibrations.reserve(named_.calibrations.size());
  for (const LabelCalibration& label : named_.calibrations) {
    calibrations.push_back({.node = label.node,
                            .age = label.age,
                            .density = label.density,
                            .name = default_name(label.node),
                            .place = label.place});
  }
  const Settings given = config.settings()["calibrations"];
  std::vector<Settings> items;
  problems.attempt([&] {
    items =
        given.is_text() ? read_calibration_table(given, tips_, config, problems) : given.items();
  });
  if (items.size() + calibrations.size() > kMaxCalibrations) {
    given.fail(fmt::format("there are more than {}", kMaxCalibrations));
  }
  for (Settings& item : items) {
    if (!problems.attempt([&] { item.validate(calibration_options()); })) continue;
    int node = kNoNode;
    Calibration c;
    const bool has_node = problems.attempt([&] { node = find_node(item, config.context()); });
    const bool has_age =
        item.has("density") || item.has("min") || item.has("max") || item.has("age");
    const bool is_sound = problems.attempt([&] {
      c = read_calibration(item, config.context());
      if (!has_age && c.name.empty())
        item.fail("says nothing of the age; give it a min, a max, an age or a density, or a name");
      if (!has_age && has_node && node < tree().tip_count())
        item.fail("names a tip, not a clade; list two or more taxa");
    });
    if (!has_node || !is_sound) continue;
    c.node = node;
    if (item.has("replace") && item["replace"].flag()) {
      for (const LabelCalibration& label : named_.calibrations) {
        if (label.node != node) continue;
        std::erase_if(calibrations, [&](const Calibration& other) {
          return other.node == node && other.place == label.place;
        });
      }
    }
    if (!has_age) {
      if (names != nullptr) names->push_back(std::move(c));
      continue;
    }
    if (c.name.empty()) c.name = default_name(node);
    calibrations.push_back(std::move(c));
  }
  apply_assumptions(assumptions_, *this, config, calibrations, problems);
  for (const NexusAssumptions& file : read_alignment_assumptions(config))
    apply_assumptions(file, *this, config, calibrations, problems);
  leave_out(calibrations, names, config, problems);
  if (const auto& max = config.calibration_edit.root_max)
    calibrations.push_back(
        {.node = tree().root(), .density = density::uniform(0, *max), .name = "root"});
  return calibrations;
}

}  // namespace stemcrown
