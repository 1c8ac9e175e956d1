#include "experiments/simulator.hpp"

#include <fmt/format.h>

#include <numeric>

#include "inputs/shift_input.hpp"
#include "inputs/stand_in_tree.hpp"
#include "results/watch.hpp"
#include "stemcrown/core/fossilized.hpp"
#include "stemcrown/core/root_branch.hpp"
#include "stemcrown/io/output/newick.hpp"
#include "stemcrown/io/rooted_tree.hpp"
#include "stemcrown/priors/clock.hpp"
#include "stemcrown/priors/components.hpp"
#include "stemcrown/simulation/branch_rates.hpp"
#include "stemcrown/simulation/sequences.hpp"

namespace stemcrown {
namespace {

double draw_parameter(const ParameterSpec& spec, std::map<std::string, double>& record, Rng& rng,
                      const std::string& suffix = {}) {
  if (!spec.is_free()) return spec.value;
  return record[spec.name + suffix] = spec.quantile(draw_uniform(rng));
}

}  // namespace

std::vector<Option> simulate_options() {
  using enum Option::Type;
  return {
      {"trees", kInteger, "How many trees `simulate` makes.", "1", {1, 1e7}},
      {"tips", kInteger, "The number of tips. Without it, the process decides.", "", {2, kMaxTips}},
      {"root_age", kNumber, "Start at the root, at this age, and not at the tree prior's origin.",
       "", Option::kPositive},
      {"min_tips",
       kInteger,
       "Discard trees with fewer tips, before any shift.",
       "2",
       {2, kMaxTips}},
      {"max_tips",
       kInteger,
       "Discard trees with more tips, before any shift.",
       std::to_string(kMaxTips),
       {2, kMaxTips}},
      Option{"shifts", kList, "Shifts, each in a random lineage of its age.", "[]"}.holding(
          "simulated_shift"),
      {"calibrations", kInteger, "How many random nodes get bounds that hold.", "0", {0, 1e5}},
      {"calibration_width", kNumber, "Of those bounds, as a fraction of the age at the start.",
       "0.1", Option::kFraction},
      {"fossil_range",
       kNumber,
       "The width of the range that each fossil gets, as a fraction of the origin. By default its "
       "age is exact.",
       "",
       {0, 1}},
      {"sites", kInteger, "The length of the alignment; 0 for none.", "0", {0, 2e8}},
      Option{"model", kObject, "The substitution model."}.holding("model"),
      {"characters",
       kInteger,
       "How many discrete characters to make beside the alignment.",
       "",
       {0, 1e6}},
      Option{"character_model", kObject, "Their model. By default mk."}.holding("model"),
      {"states", kInteger, "Of each discrete character. By default 2.", "", {2, 10}},
      {"ordered", kFlag, "Whether those states are ordered. By default they are not."},
      time_limit_option(),
  };
}

std::vector<Option> simulated_shift_options() {
  using enum Option::Type;
  return {
      {"age", kNumber, "When a lineage shifts.", Option::kRequired, Option::kPositive},
      Option{"process", kObject, "What it follows from then on.", Option::kRequired}.holding(
          "tree_prior"),
  };
}

std::vector<std::string> Replicate::taxa(int v) const {
  const Tree& shape = tree.dated.tree;
  if (shape.is_tip(v)) return {names[v]};
  const auto [first, second] = spanning_taxa(shape, names, v);
  return {first, second};
}

std::string Replicate::newick(bool with_durations) const {
  const auto& [shape, ages] = tree.dated;
  return to_newick(shape, names,
                   with_durations ? lengths_from_rates(shape, ages, strict_rates(shape, 1))
                                  : std::vector<double>());
}

Simulator::Simulator(Config& config) {
  Context& context = config.context();
  Settings settings = config.section("simulate", simulate_options());
  const Settings tree_prior = config.settings()["tree_prior"];
  if (settings.has("root_age") == tree_prior.has("origin")) {
    settings.fail(
        "say when the process starts, with either simulate.root_age or tree_prior.origin");
  }
  recipe_.from_root = settings.has("root_age");
  const Settings start = recipe_.from_root ? settings["root_age"] : tree_prior["origin"];
  start.check_range(Option::kPositive);
  recipe_.start = start.number();
  recipe_.min_tips = settings["min_tips"].integer();
  recipe_.max_tips = settings["max_tips"].integer();
  if (recipe_.min_tips > recipe_.max_tips) settings["min_tips"].fail("is above max_tips; lower it");
  if (settings.has("tips")) {
    recipe_.tips = settings["tips"].integer();
  } else if (!tree_prior.has("birth")) {
    settings.fail("give the number of tips, or a tree_prior.birth from which it follows");
  }
  if (tree_prior.find_number("dispersion").value_or(0) > 0)
    tree_prior["dispersion"].fail("cannot be simulated; remove it, or use simulate.shifts");
  if (tree_prior.has("shifts"))
    tree_prior["shifts"].fail("a simulated tree has no taxa yet; use simulate.shifts");
  context.share(stand_in_tree(recipe_.tips.value_or(2), recipe_.start));
  processes_.push_back(context.build<RateModel>("tree_prior", tree_prior, "birth_death"));
  has_fossils_ = tree_prior["type"].text() == "fossilized";
  if (has_fossils_ && recipe_.from_root)
    settings["root_age"].fail("a tree with fossils starts at tree_prior.origin; give that instead");
  if (!has_fossils_ && settings.has("fossil_range"))
    settings["fossil_range"].fail(R"(needs a tree_prior of type "fossilized"; or remove it)");
  fossil_range_ = settings.find_number("fossil_range").value_or(0) * recipe_.start;
  for (Settings& shift : settings["shifts"].items()) {
    shift.validate(simulated_shift_options());
    if (!(shift["age"].number() < recipe_.start))
      shift["age"].fail("must be younger than the start of the process");
    recipe_.shifts.push_back({shift["age"].number(), nullptr});
    processes_.push_back(read_shifted_process(shift, tree_prior, context));
  }
  calibrations_ = settings["calibrations"].integer();
  width_ = settings["calibration_width"].number() * recipe_.start;
  read_matrices(settings, config);
  written_ = config.settings().json();
}

void Simulator::read_matrices(Settings& settings, Config& config) {
  const auto read_model = [&](const char* key, const char* type) {
    settings.fill(key, "{}");
    return config.context().build<SubstitutionSpec>("model", settings[key], type);
  };
  sites_ = settings["sites"].integer();
  characters_ = settings.has("characters") ? settings["characters"].integer() : 0;
  if (sites_ > 0) model_ = read_model("model", "gtr");
  if (characters_ > 0) {
    character_model_ = read_model("character_model", "mk");
    if (character_model_.alphabet != Alphabet::kStandard)
      settings["character_model"].fail("is for sequences; choose mk");
    if (model_.alphabet == Alphabet::kStandard)
      settings["characters"].fail("the sites are discrete characters already; remove either");
  }
  for (const char* key : {"states", "ordered", "character_model"}) {
    if (settings.has(key) && characters_ == 0 &&
        (model_.alphabet != Alphabet::kStandard || key == std::string_view("character_model")))
      settings[key].fail(R"(is for discrete characters; give their number as "characters")");
  }
  mk_ = {settings.has("states") ? settings["states"].integer() : 2,
         settings.has("ordered") && settings["ordered"].flag()};
  if (sites_ > 0 || characters_ > 0 || config.settings().has("clock")) read_clock(config);
}

void Simulator::read_clock(Config& config) {
  config.settings().fill("clock", "{}");
  const Settings clock = config.settings()["clock"];
  const auto names = std::make_shared<PartitionNames>();
  if (characters_ > 0) *names = {{"characters"}, {true}};
  if (characters_ > 0 && sites_ > 0) *names = {{"sequences", "characters"}, {false, true}};
  config.context().share<PartitionNames>(names);
  clock_ = config.context().build<Installer>("clock", clock, kDefaultClock);
}

// A clock of any kind is put on the tree, as a chain would have it, and draws from its own prior.
std::vector<std::vector<double>> Simulator::add_rates(Replicate& replicate, Rng& rng) const {
  const auto& [tree, ages] = replicate.tree.dated;
  Model model(make_rng(rng()));
  State& state = model.state;
  // It holds every tip's true age, and any process that leaves fossils allows those.
  const double pace = 1 / recipe_.start;
  std::vector<TipAge> fossils;
  for (int tip = 0; tip < tree.tip_count(); ++tip) {
    if (ages[tip] > 0) fossils.push_back({tip, ages[tip], ages[tip]});
  }
  std::shared_ptr<const Diversification> process = std::make_shared<UniformAges>();
  if (has_fossils_) process = std::make_shared<FossilizedBirthDeath>(pace, pace, pace);
  const TreePriorSpec stand_in{stand_in_tree(tree, recipe_.start, std::move(fossils)),
                               RateModel::fixed(std::move(process))};
  const TimeTree& dated =
      model.add_factor<TreePrior>(model, std::make_shared<TreePriorSpec>(stand_in)).time_tree();
  for (int v = 0; v <= tree.root(); ++v) state.set(dated.ages(), v, ages[v]);
  clock_(model);
  for (const Parameter* parameter : model.find_all<Parameter>()) {
    parameter->draw(state, rng);
    if (parameter->spec().is_free())
      replicate.parameters[parameter->spec().name] = parameter->mean(state);
    if (parameter->size() > 1)
      replicate.parameters[parameter->spec().name + "(characters)"] = parameter->get(state, 1);
  }
  Clock& clock = *model.find<Clock>();
  clock.draw_rates(state, rng);
  clock.refresh(state);
  clock.branch_rates(state, replicate.rates);
  if (sites_ == 0 || characters_ == 0) return {lengths_from_rates(tree, ages, replicate.rates)};
  std::vector lengths(2, std::vector<double>(tree.node_count()));
  for (int i = 0; i < 2; ++i) {
    for (int v = 0; v < tree.root(); ++v)
      lengths[i][v] = repeats_root_branch(tree, v) ? 0 : clock.length(state, i, v);
  }
  return lengths;
}

Replicate Simulator::make(Rng& rng, const Pulse& pulse, bool control) const {
  TreeRecipe recipe = recipe_;
  std::map<std::string, double> parameters;
  for (std::size_t i = 0; i < (control ? 1 : processes_.size()); ++i) {
    std::vector<double> values;
    for (const auto& entry : processes_[i].entries) {
      values.push_back(
          draw_parameter(entry.spec, parameters, rng, i == 0 ? "" : fmt::format("(shift{})", i)));
    }
    (i == 0 ? recipe.process : recipe.shifts[i - 1].process) = processes_[i].make(values);
  }
  Replicate replicate{simulate_tree(recipe, rng, pulse), {}, std::move(parameters)};
  const auto& [tree, ages] = replicate.tree.dated;
  for (int tip = 1; tip <= tree.tip_count(); ++tip)
    replicate.names.push_back(fmt::format("t{}", tip));
  add_calibrations(replicate, rng);
  add_tip_ages(replicate, rng);
  if (!clock_) return replicate;
  const std::vector<std::vector<double>> lengths = add_rates(replicate, rng);
  if (sites_ > 0)
    replicate.alignment = make_matrix(model_, sites_, lengths[0], "", replicate, rng, pulse);
  if (characters_ > 0) {
    replicate.characters = make_matrix(character_model_, characters_, lengths.back(),
                                       sites_ > 0 ? "(characters)" : "", replicate, rng, pulse);
  }
  return replicate;
}

// The true age lies anywhere in its bounds with equal chance, so that the bounds say no more than
// a flat calibration does.
void Simulator::add_calibrations(Replicate& replicate, Rng& rng) const {
  const DatedTree& dated = replicate.tree.dated;
  std::vector<int> nodes(dated.tree.tip_count() - 1);
  std::iota(nodes.rbegin(), nodes.rend(), dated.tree.tip_count());
  const auto available = static_cast<int>(nodes.size());
  const int required = recipe_.from_root ? 1 : 0;
  for (int i = 0; i < std::clamp(calibrations_, required, available); ++i) {
    if (i >= required) std::swap(nodes[i], nodes[i + draw_index(rng, available - i)]);
    const double low = dated.ages[nodes[i]] - draw_uniform(rng) * width_;
    replicate.calibrations.push_back(
        {{"taxa", replicate.taxa(nodes[i])}, {"min", std::max(low, 0.0)}, {"max", low + width_}});
  }
}

// As with a calibration, the true age lies anywhere in its range with equal chance.
void Simulator::add_tip_ages(Replicate& replicate, Rng& rng) const {
  const auto& [tree, ages] = replicate.tree.dated;
  for (int tip = 0; tip < tree.tip_count(); ++tip) {
    if (ages[tip] == 0) continue;
    const double low = ages[tip] - draw_uniform(rng) * fossil_range_;
    const std::string& name = replicate.names[tip];
    replicate.tip_ages.push_back(
        fossil_range_ == 0
            ? Json{{"taxon", name}, {"age", low}}
            : Json{{"taxon", name}, {"min", std::max(low, 0.0)}, {"max", low + fossil_range_}});
  }
}

Alignment Simulator::make_matrix(const SubstitutionSpec& model, int sites,
                                 std::span<const double> lengths, const std::string& suffix,
                                 Replicate& replicate, Rng& rng, const Pulse& pulse) const {
  constexpr double kMostLetters = 2e9;
  const Tree& tree = replicate.tree.dated.tree;
  if (1.0 * sites * tree.tip_count() > kMostLetters) {
    throw InputError("the alignment would exceed 2 GB; lower simulate.sites or simulate.max_tips");
  }
  SubstitutionParameters values = model.base;
  if (values.frequencies.empty())
    values.frequencies.assign(model.alphabet == Alphabet::kDna ? 4 : 20, 1);
  for (const SubstitutionSpec::Slot& slot : model.slots()) {
    slot.set(values, slot.is_share()
                         ? draw_exponential(rng)
                         : draw_parameter(slot.spec, replicate.parameters, rng, suffix));
  }
  for (const SubstitutionSpec::Slot& slot : model.slots()) {
    if (slot.is_share()) replicate.parameters[slot.name(suffix)] = slot.reported(values);
  }
  Alignment matrix =
      model.alphabet == Alphabet::kStandard
          ? simulate_characters(tree, lengths, mk_, values, model.only_variable, sites, rng, pulse)
          : simulate_sequences(tree, lengths, values, sites, rng, pulse);
  matrix.names = replicate.names;
  return matrix;
}

Json Simulator::dating_config(const Replicate& replicate, const std::string& alignment_path,
                              const std::string& characters_path) const {
  Json config{{"tree", replicate.newick(false)}, {"calibrations", replicate.calibrations}};
  for (const char* key :
       {"format", "tree_prior", "clock", "mcmc", "prior", "time_unit", "plugins"}) {
    if (written_.contains(key)) config[key] = written_[key];
  }
  if (has_fossils_) config["tip_ages"] = replicate.tip_ages;
  for (std::size_t i = 0; i < replicate.tree.shifted.size(); ++i) {
    Json shift = written_["simulate"]["shifts"][i];
    shift["taxa"] = replicate.taxa(replicate.tree.shifted[i]);
    config["tree_prior"]["shifts"].push_back(shift);
  }
  if (replicate.alignment)
    config["data"].push_back(
        {{"alignment", alignment_path}, {"model", written_["simulate"]["model"]}});
  if (replicate.characters) {
    config["data"].push_back(
        {{"alignment", characters_path}, {"model", written_["simulate"]["character_model"]}});
  }
  if (mk_.is_ordered) config["data"].back()["ordered"] = {"all"};
  return config;
}

}  // namespace stemcrown
