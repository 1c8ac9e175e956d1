#include "shifts/shift_setup.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "inputs/constraint_input.hpp"
#include "inputs/stand_in_tree.hpp"
#include "results/watch.hpp"
#include "shifts/level_ages.hpp"
#include "stemcrown/priors/rate_model.hpp"
#include "stemcrown/shifts/polytomies.hpp"

namespace stemcrown {
namespace {

std::vector<TestedClade> read_clades(Settings clades, const ShiftSetup& setup, Context& context,
                                     Problems& problems) {
  std::vector<TestedClade> found;
  if (!clades.is_list()) {
    clades.check({"", Option::Type::kText, "", "", {}, {"all"}});
    return found;
  }
  if (clades.items().empty()) clades.fail(R"(is empty; list some clades, or write "all")");
  const Tree& tree = setup.input.tree();
  for (Settings& item : clades.items()) {
    problems.attempt([&] {
      item.validate(tested_clade_options());
      const int crown = setup.input.find_clade(item["taxa"], context);
      const TestedClade clade{setup.real_node(crown), item.find_number("age")};
      if (clade.node != crown) {
        context.notes.push_back(
            fmt::format("{}: these taxa meet in a polytomy, so the clade is all its {} tips",
                        item.place(), tree.tips_below(clade.node)));
      }
      if (clade.node == tree.root())
        item.fail("its taxa span the whole tree; name a clade within it");
      found.push_back(clade);
      if (!clade.age || setup.ages.empty()) return;
      const double young = setup.ages[clade.node];
      const double old = setup.ages[tree.parent(clade.node)];
      if (*clade.age < young || *clade.age > old) {
        item["age"].fail(
            fmt::format("must lie on the clade's stem, from {:.6g} to {:.6g}", young, old));
      }
    });
  }
  return found;
}

std::string describe_polytomies(const ShiftSetup& setup) {
  std::vector<int> counts = child_counts(setup.input.tree(), setup.is_arbitrary);
  std::erase_if(counts, [](int count) { return count <= 2; });
  if (counts.empty()) return {};
  return fmt::format(
      "The tree has {} polytom{}, of up to {} branches{}. No clade within a polytomy was tested, "
      "and "
      "each random tree has polytomies of the same sizes and ages, so that a polytomy is not "
      "itself "
      "evidence of a shift.{}",
      counts.size(), counts.size() == 1 ? "y" : "ies", std::ranges::max(counts),
      setup.ages.empty() ? "" : ", counting inner branches of no duration",
      setup.ages.empty() ? " To integrate over the ages, each was split as evenly as can be." : "");
}

// Without dates, nothing tells a basal polytomy from a tree that was never rooted.
void refuse_unrooted(const ShiftSetup& setup, const Settings& config) {
  if (child_counts(setup.input.tree(), setup.is_arbitrary).back() != 3) return;
  config["tree"].fail(
      "looks unrooted, as its top has 3 branches. Root it, or list the taxa on one side of the "
      "root as \"outgroup\"");
}

}  // namespace

std::vector<Option> shift_test_options() {
  using enum Option::Type;
  std::vector<Option> options{
      Option{"clades", kAny, R"("all", or a list of clades, each with taxa and an age.)",
             R"("all")"}
          .holding("tested_clade"),
      {"simulations",
       kInteger,
       "For the p-values; 0 for none. By default 999, or 99 for an undated tree.",
       "",
       {0, 1e7}},
      time_limit_option(),
  };
  std::ranges::copy(tree_sample_options(), std::back_inserter(options));
  return options;
}

std::vector<Option> tested_clade_options() {
  using enum Option::Type;
  return {
      {"taxa", kList, "Tips whose common ancestor is the clade.", Option::kRequired},
      {"age", kNumber,
       "Of the shift. By default the middle of the stem; in an undated tree, any age.", "",
       Option::kPositive},
  };
}

RateFamily read_rate_family(const Settings& tree_prior, Context& context) {
  Json copy = tree_prior.json();
  const Settings filled(copy, tree_prior.place());
  context.share(stand_in_tree());
  context.build<RateModel>("tree_prior", filled, "birth_death");
  const std::string type = filled["type"].text();
  if ((type != "yule" && type != "birth_death") || !filled["epochs"].items().empty() ||
      filled.has("shifts") || filled.find_number("dispersion").value_or(0) > 0) {
    tree_prior.fail(
        "the test fits constant rates; use the type yule or birth_death, without epochs, shifts or "
        "dispersion");
  }
  if (!filled["sampling"].is_number()) {
    filled["sampling"].fail("a tree cannot tell sampling from the rates; give it a number");
  }
  if (tree_prior.has("birth") || tree_prior.has("death") || tree_prior.has("turnover")) {
    context.notes.push_back(
        tree_prior.place() +
        ": the test fits the birth and death rates, so those given are not used");
  }
  tree_prior.json().update({{"type", type}, {"sampling", copy["sampling"]}});
  return {type == "birth_death", filled["sampling"].number()};
}

int ShiftSetup::real_node(int v) const {
  return stemcrown::real_node(input.tree(), is_arbitrary, v);
}

ShiftSetup::ShiftSetup(Config& config)
    : input(config, Polytomies::kSplit),
      sample(config.section("shifts", shift_test_options()), input, config.context()) {
  Context& context = config.context();
  Settings settings = config.settings()["shifts"];
  const Settings tree_prior = config.settings()["tree_prior"];
  family = read_rate_family(tree_prior, context);
  std::optional<double> origin = tree_prior.find_number("origin");
  if (input.tree().tip_count() < 3)
    config.settings()["tree"].fail("has no clade to test; it needs three tips");

  if (config.settings().has("tip_ages"))
    config.settings()["tip_ages"].fail("the test is for trees of living tips; prune the fossils");
  if (!input.named().dated_tips.empty()) {
    config.settings()["tree"].fail(
        "the test is for trees of living tips, so prune the others. " +
        input.named().dated_tips.substr(0, input.named().dated_tips.rfind(". To ")));
  }

  Problems problems;
  // Sampled trees have their dates, and the calibrations that made them may still be in the config.
  std::vector<Calibration> calibrations;
  if (sample.empty()) calibrations = input.read_calibrations(config, problems);
  const std::vector<double> lengths = sample.central_lengths(input, config.settings()["tree"]);
  const bool has_lengths = std::ranges::any_of(lengths, [](double x) { return x > 0; });
  const bool dated =
      !sample.empty() || (has_lengths && calibrations.empty() && problems.found().empty());
  if (dated) {
    problems.attempt([&] {
      ages = read_ages(input, lengths, config.settings()["tree"]);
      is_arbitrary = nodes_without_stems({input.tree(), ages});
    });
  } else {
    is_arbitrary = input.named().is_arbitrary;
    problems.attempt([&] { refuse_unrooted(*this, config.settings()); });
  }
  if (has_lengths && !dated)
    context.notes.emplace_back("there are calibrations, so the tree's lengths are not used");
  if (!dated && !read_constraints(config, input, problems).empty()) {
    problems.add(config.settings()["tree"].place() +
                 ": an undated tree cannot be tested with constraints or tied nodes. Date it with "
                 "`run` and test summary.tree, or remove them");
  }
  std::vector<TestedClade> clades = read_clades(settings["clades"], *this, context, problems);
  problems.raise();
  if (clades.empty() && child_counts(input.tree(), is_arbitrary).back() == input.tree().tip_count())
    config.settings()["tree"].fail("is one polytomy, so it has no clade to test; resolve it");
  polytomy_note = describe_polytomies(*this);
  if (!polytomy_note.empty()) context.notes.push_back(polytomy_note);
  settings.fill("simulations", dated ? "999" : "99");
  simulations = settings["simulations"].integer();
  if (!dated) {
    scan = std::make_unique<ShiftScan>(CalibratedTree(input.tree(), calibrations, origin), family,
                                       clades, is_arbitrary);
    for (std::size_t i = 0; i < clades.size(); ++i) {
      if (!clades[i].age || !std::isnan(scan->log_ratio(clades[i]))) continue;
      settings["clades"].items()[i].fail(
          "the calibrations keep the clade's stem from that age; change it");
    }
    return;
  }
  if (origin.value_or(kInfinity) < ages.back() * (1 - 1e-6)) {
    tree_prior["origin"].fail(fmt::format("must be at least the root's age, {:.6g}", ages.back()));
  }
  scan = std::make_unique<ShiftScan>(DatedTree{input.tree(), ages}, origin.value_or(ages.back()),
                                     family, clades);
  if (!sample.empty()) sample_scans.emplace(sample, *scan, clades, family, origin);
}

}  // namespace stemcrown
