#include "dating/analysis.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>
#include <nlohmann/json.hpp>

#include "dating/approximation.hpp"
#include "dating/partition_factors.hpp"
#include "inputs/topology_input.hpp"
#include "stemcrown/likelihoods/parsimony.hpp"
#include "stemcrown/likelihoods/partition.hpp"
#include "stemcrown/moves/moves.hpp"
#include "stemcrown/priors/components.hpp"
#include "stemcrown/priors/dispersion.hpp"

namespace stemcrown {

std::vector<Option> mcmc_options() {
  using enum Option::Type;
  return {
      {"chains", kInteger, "Independent chains.", "4", {1, 1000}},
      {"target_ess", kNumber, "The bulk and tail ESS that every column needs.", "200", {1}},
      {"max_seconds", kNumber, "Stop after this long, converged or not.", "", Option::kPositive},
      {"samples", kInteger, "Keep exactly this many samples per chain.", "", {1, 1e9}},
      {"thinning", kInteger, "Rounds per kept sample. By default warm-up decides.", "", {1, 1e9}},
      {"samples_per_tree",
       kInteger,
       "Kept samples for each tree that is written. By default 1, or beyond 1,000 tips one for "
       "every 500 tips.",
       "",
       {1, 1e9}},
      {"marginal_likelihood", kAny,
       "The standard error to which the log marginal likelihood is estimated; true is 0.25."},
      {"prior_only", kFlag, "Whether to leave out the likelihood of the data.", "false"},
      {"prior_only_drops",
       kText,
       "With prior_only and factors: every likelihood, which is the default, or only that of the "
       "sequences, so that traits still count.",
       "",
       {},
       {"all", "sequences"}},
      Option{"moves", kList,
             "Names of moves, or objects with a type: replaces the automatic choice."}
          .holding("move"),
      Option{"extra_moves", kList, "Moves to run as well, such as a plugin's."}.holding("move"),
  };
}

Analysis::Analysis(Config& config, Scope scope, const HeldAlignment* held)
    : Analysis(config, scope, held, Problems()) {}

Analysis::Analysis(Config& config, Scope scope, const HeldAlignment* held, Problems&& problems)
    : input_(read_tree_to_date(config, problems)) {
  config.context().share(input_);
  config.context().share(tip_ages_ = std::make_shared<TipAgeInput>(config, *input_, problems));
  problems.attempt([&] { read_dispersion(config); });
  Problems of_data;
  std::optional<std::vector<PartitionInput>> data;
  const auto read_once = [&]() -> const std::vector<PartitionInput>& {
    if (!data) data = read_data(config, *input_, of_data, held);
    return *data;
  };
  ages_.emplace(config, *input_, read_once, problems);
  if (scope == Scope::kPosterior) partitions_ = read_once();
  problems.attempt([&] { of_data.raise(); });
  if (scope == Scope::kPosterior) {
    problems.attempt([&] { read_clock(config); });
    problems.attempt([&] { read_mcmc(config); });
    if (config.settings().has("factors")) {
      for (const Settings& item : config.settings()["factors"].items()) {
        problems.attempt([&] {
          factors_.push_back(config.context().build<Installer>("factor", item));
          check_support(item, "factor", config);
        });
      }
    }
  }
  problems.raise();
  if (topology() != nullptr && !partitions_.empty() && !prior_only_) start_by_parsimony();
  has_data_ = (!partitions_.empty() && !prior_only_) || has_likelihood_factor();
  if (scope == Scope::kPosterior) read_marginal_likelihood(config.settings()["mcmc"]);
  if (std::ranges::none_of(input_->named().lengths, [](double length) { return length > 0; }))
    return;
  if (scope == Scope::kPosterior && !has_data_ && !prior_only_) {
    config.context().warnings.emplace_back(
        "there are no data, so the ages will follow the prior alone: the tree's branch lengths are "
        "not used. To date the tree by them, add \"data\": [{\"lengths\": TREE, \"sites\": N}], "
        "with the "
        "tree's file and the length of its alignment");
  } else if (input_->topology() == Topology::kFree) {
    config.context().notes.emplace_back(
        "only the tree's tips and its named and calibrated clades are used");
  } else if (std::ranges::none_of(partitions_,
                                  [](const PartitionInput& p) { return p.lengths != nullptr; })) {
    config.context().notes.emplace_back(
        "only the tree's topology is used: its ages are drawn anew from the calibrated prior");
  }
}

// A component that has not said so may well count on the tree's numbering, or on tips at age 0.
void Analysis::check_support(const Settings& item, const char* kind, Config& config) const {
  const Component& component = *config.context().registry().find(kind, item["type"].text());
  if (topology() != nullptr && !component.supports_free_topology) {
    item.fail(fmt::format("the {} {} {}", kind, component.name,
                          remedy_for_moving_topology(config.settings())));
  }
  if (!tip_ages_->fossils.empty() && !component.supports_dated_tips)
    item.fail(
        fmt::format("the {} {} does not support tips with ages; remove it", kind, component.name));
}

void Analysis::start_by_parsimony() {
  ages_->topology->improve = [this](Tree& start, Rng& rng) {
    std::vector<const SitePatterns*> data;
    data.reserve(partitions_.size());
    for (const PartitionInput& partition : partitions_) data.push_back(partition.patterns.get());
    Parsimony parsimony(data, tree());
    improve_by_parsimony(start, parsimony, topology()->clades, rng);
  };
}

// A factor tells its role only once it is in a model.
bool Analysis::has_likelihood_factor() const {
  if (factors_.empty() || drops_all_likelihoods_) return false;
  Model model(make_rng(0));
  add_age_prior(model);
  if (clock_) clock_(model);
  for (const Installer& install : factors_) install(model);
  return std::ranges::count(model.factors, Factor::Role::kLikelihood, &Factor::role) > 0;
}

// One birth rate does not fit a large real tree, and the mixed clock would bend the ages to make
// it.
void Analysis::read_dispersion(Config& config) {
  constexpr int kTipsThatNeedIt = 200;
  const Settings& all = config.settings();
  Settings prior = all["tree_prior"];
  const auto allows = [](const Settings& section, const char* key, const char* value) {
    return !section.has(key) ||
           (section[key].is_text() && boost::iequals(section[key].text(), value));
  };
  const bool can_have_it = allows(prior, "construction", "joint") && !prior.has("shifts");
  if (tree().tip_count() >= kTipsThatNeedIt && can_have_it && !prior.has("dispersion") &&
      !(prior.has("type") && allows(prior, "type", "fossilized")) && !all["data"].items().empty() &&
      (!all.has("clock") || allows(all["clock"], "type", "mixed"))) {
    prior.fill("dispersion", "1");
    if (prior["dispersion"].number() > 0) {
      config.context().notes.push_back(
          fmt::format("with {} tips or more, clades may differ in their rates of diversification: "
                      "tree_prior.dispersion is 1, and the construction is joint",
                      kTipsThatNeedIt));
    }
  }
  if (!prior.has("dispersion") || !prior["dispersion"].is_number()) return;
  dispersion_ = prior["dispersion"].number();
  if (dispersion_ <= 0) return;
  if (!can_have_it)
    prior["dispersion"].fail("needs the construction joint, and no shifts; or set it to 0");
  prior.fill("construction", R"("joint")");
}

void Analysis::read_clock(Config& config) {
  Settings& settings = config.settings();
  if (settings["data"].items().empty() && !settings.has("clock")) return;
  auto names = std::make_shared<PartitionNames>();
  for (const PartitionInput& partition : partitions_) {
    names->names.push_back(partition.name);
    names->is_morphology.push_back(partition.characters != nullptr);
  }
  config.context().share<PartitionNames>(std::move(names));
  settings.fill("clock", "{}");
  clock_ = config.context().build<Installer>("clock", settings["clock"], kDefaultClock);
  check_support(settings["clock"], "clock", config);
}

Analysis::ListedMove Analysis::read_move(const Settings& item, Context& context) const {
  if (item.is_text()) item.json() = Json{{"type", item.text()}};
  const auto make = context.build<MoveMaker>("move", item);
  const auto suits_ties = [&](const Component& move) {
    return move.kind == "move" && move.name == item["type"].text() && move.supports_tied_ages;
  };
  const bool has_ties =
      ages_->spec && tree_prior().constraints && tree_prior().constraints->has_ties();
  if (has_ties && std::ranges::none_of(context.registry().components(), suits_ties)) {
    item.fail(fmt::format("the move {} does not support nodes of the same age; remove it",
                          item["type"].text()));
  }
  return {make, item.find_number("frequency").value_or(1),
          fmt::format("{}: this model has nothing for {} to move; remove it", item.place(),
                      item["type"].text())};
}

void Analysis::read_marginal_likelihood(const Settings& mcmc) {
  constexpr double kUsualError = 0.25;
  if (!mcmc.has("marginal_likelihood")) return;
  const Settings wanted = mcmc["marginal_likelihood"];
  if (wanted.json() == false) return;
  if (wanted.json() != true && !(wanted.is_number() && wanted.number() >= 1e-3))
    wanted.fail("must be true, or the standard error to reach, which is at least 0.001");
  marginal_error_ = wanted.is_number() ? wanted.number() : kUsualError;
  if (!has_data_) wanted.fail("needs data, and no prior_only");
  if (prior_only_) wanted.fail("cannot go with prior_only; remove one of them");
  if (mcmc.has("moves"))
    wanted.fail("needs the automatic moves; remove mcmc.moves, or list yours in mcmc.extra_moves");
  const auto is_hessian = [](const PartitionInput& p) { return p.approximation && !p.approximate; };
  if (written().has_fossils() && std::ranges::any_of(partitions_, is_hessian))
    wanted.fail("cannot be had from a Hessian if tips have ages; give the alignment");
}

void Analysis::read_mcmc(Config& config) {
  Settings settings = config.section("mcmc", mcmc_options());
  sampler_options_.chains = settings["chains"].integer();
  sampler_options_.target_ess = settings["target_ess"].number();
  sampler_options_.max_seconds = settings.find_number("max_seconds");
  if (settings.has("samples")) sampler_options_.samples = settings["samples"].integer();
  if (settings.has("thinning")) sampler_options_.thinning = settings["thinning"].integer();
  constexpr int kTipsPerSample = 500;
  if (tree().tip_count() > 2 * kTipsPerSample && topology() == nullptr)
    settings.fill("samples_per_tree", std::to_string(tree().tip_count() / kTipsPerSample));
  if (settings.has("samples_per_tree")) samples_per_tree_ = settings["samples_per_tree"].integer();
  if (samples_per_tree_ > 1 && topology() != nullptr)
    settings["samples_per_tree"].fail(remedy_for_moving_topology(config.settings()));
  sampler_options_.seed = config.seed();
  prior_only_ = settings["prior_only"].flag();
  if (prior_only_ && config.settings().has("factors")) {
    settings.fill("prior_only_drops", R"("all")");
    drops_all_likelihoods_ = settings["prior_only_drops"].text() == "all";
  }
  if (!settings.has("moves")) {
    automatic_moves_ = moves::automatic();
  } else if (settings["moves"].items().empty()) {
    settings["moves"].fail("is empty; remove it for the automatic choice");
  }
  for (const char* key : {"moves", "extra_moves"}) {
    if (!settings.has(key)) continue;
    for (const Settings& item : settings[key].items()) {
      moves_.push_back(read_move(item, config.context()));
      check_support(item, "move", config);
    }
  }
}

bool Analysis::needs_fit() const {
  return !prior_only_ && std::ranges::any_of(partitions_, [](const PartitionInput& partition) {
    return partition.approximate && !partition.fit;
  });
}

void Analysis::fit(Config& config, int threads, const Pulse& pulse) {
  fit_approximations(
      partitions_, *input_, [this](Model& model) { build(model); }, config.context(), threads,
      pulse);
}

void Analysis::add_age_prior(Model& model) const {
  model.add_factor<TreePrior>(model, ages_->spec);
  if (dispersion_ > 0) model.add_factor<Dispersion>(model, dispersion_);
}

void Analysis::build(Model& model) const {
  const ListedMove* idle = assemble(model, [&] {
    if (!prior_only_) add_partition_factors(model, partitions_);
  });
  if (idle != nullptr) throw InputError(idle->refusal);
}

void Analysis::build_with(Model& model, const std::function<void()>& add_partitions) const {
  assemble(model, add_partitions);
}

const Analysis::ListedMove* Analysis::assemble(Model& model,
                                               const std::function<void()>& add_partitions) const {
  model.uses_likelihoods = !drops_all_likelihoods_;
  add_age_prior(model);
  if (clock_) clock_(model);
  add_partitions();
  for (const Installer& install : factors_) install(model);
  scale_clock_to_data(model);
  moves::fit_lengths_to_data(model);
  if (automatic_moves_) automatic_moves_(model);
  const ListedMove* idle = nullptr;
  for (const ListedMove& listed : moves_) {
    if (std::unique_ptr<Move> move = listed.make(model)) {
      model.add_move(std::move(move), listed.frequency);
    } else if (idle == nullptr) {
      idle = &listed;
    }
  }
  return idle;
}

}  // namespace stemcrown
