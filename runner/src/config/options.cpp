#include "config/options.hpp"

#include "stemcrown/commands/request.hpp"
#include "stemcrown/likelihoods/substitution_spec.hpp"
#include "stemcrown/moves/moves.hpp"
#include "stemcrown/priors/components.hpp"
#include "traits/trait_factor.hpp"

namespace stemcrown {

using Type = Option::Type;

Registry builtin_registry() {
  Registry registry;
  register_densities(registry);
  register_tree_priors(registry);
  register_clocks(registry);
  register_substitution_models(registry);
  moves::register_all(registry);
  register_trait_factor(registry);
  return registry;
}

std::vector<Option> config_options() {
  return {
      {"tree", Type::kText, "A Newick or NEXUS file, or Newick text."},
      {"tree_index",
       Type::kInteger,
       "Which tree of the file to use, counted from 1.",
       "",
       {1, 1e9}},
      {"outgroup", Type::kList, "Taxa on one side of the root, to root the tree."},
      {"time_unit", Type::kText,
       "The unit of all ages and rates, such as Ma. Tables of calibrations are converted to it."},
      Option{"calibrations", Type::kAny, "What is known of the ages: a list, or a CSV or TSV file.",
             "[]"}
          .holding("calibration"),
      Option{"tree_prior", Type::kObject, "The process that made the tree.", "{}"}.holding(
          "tree_prior"),
      Option{"data", Type::kList, "The alignments.", "[]"}.holding("data"),
      Option{"clock", Type::kObject, "How rates vary among branches."}.holding("clock"),
      Option{"factors", Type::kList, "Further terms of the posterior, such as traits."}.holding(
          "factor"),
      Option{"mcmc", Type::kObject, "How long `run` samples."}.holding("mcmc"),
      Option{"prior", Type::kObject, "What `prior` reports."}.holding("prior"),
      Option{"shifts", Type::kObject, "What `shifts` tests."}.holding("shifts"),
      Option{"traits", Type::kObject, "What `traits` fits."}.holding("traits"),
      Option{"simulate", Type::kObject, "What `simulate` makes."}.holding("simulate"),
      Option{"experiment", Type::kObject, "What `experiment` varies."}.holding("experiment"),
      {"plugins", Type::kList, "Shared libraries that add components."},
      {"$schema", Type::kText, "For editors: the file that `stemcrown schema` prints."},
      {"seed",
       Type::kInteger,
       "Fixes every result. Random by default.",
       "",
       {0, 1.8446744073709552e19}},
      {"format",
       Type::kInteger,
       "The version of this format.",
       std::to_string(kFormatVersion),
       {1}},
  };
}

std::vector<Option> calibration_options() {
  return {
      {"name", Type::kText, "For messages and results."},
      {"taxa", Type::kList, "Tips whose common ancestor is meant."},
      {"node",
       Type::kText,
       "The common ancestor itself, its parent, or the root.",
       R"("crown")",
       {},
       {"crown", "stem", "root"}},
      {"min", Type::kNumber, "A hard minimum age."},
      {"max", Type::kNumber, "A hard maximum age."},
      {"age", Type::kNumber, "A fixed age."},
      Option{"density", Type::kObject, "A density on the age."}.holding("density"),
  };
}

std::vector<Option> data_options() {
  return {
      {"alignment", Type::kText, "A FASTA, PHYLIP, PAML or NEXUS file; or else give a hessian.",
       Option::kRequired},
      Option{"model", Type::kObject, "The substitution model.", "{}"}.holding("model"),
      {"partitions", Type::kList, "NEXUS charset names or site ranges, one per partition."},
      {"drop_unmatched", Type::kFlag, "Whether to ignore sequences that match no tip.", "false"},
      {"approximate", Type::kFlag,
       "Whether to date with a quadratic fitted to the likelihood, which is far faster.", "false"},
      {"approximation",
       Type::kText,
       "With approximate: checked, the default, keeps the exact likelihood where a quadratic would "
       "be wrong; plain is MCMCtree's quadratic.",
       "",
       {},
       {"checked", "plain"}},
  };
}

std::vector<Option> hessian_options() {
  return {
      {"hessian", Type::kText, "An in.BV file, from MCMCtree, IQ-TREE or an earlier run.",
       Option::kRequired},
      {"alphabet", Type::kText, "What the sequences were.", R"("dna")", {}, {"dna", "protein"}},
  };
}

std::vector<Option> mcmc_options() {
  return {
      {"chains", Type::kInteger, "Independent chains.", "4", {1, 1000}},
      {"target_ess", Type::kNumber, "The bulk and tail ESS that every column needs.", "200", {1}},
      {"max_seconds", Type::kNumber, "Stop after this long, converged or not.", "",
       Option::kPositive},
      {"samples", Type::kInteger, "Keep exactly this many samples per chain.", "", {1, 1e9}},
      {"thinning",
       Type::kInteger,
       "Rounds per kept sample. By default warm-up decides.",
       "",
       {1, 1e9}},
      {"prior_only", Type::kFlag, "Whether to leave out the likelihood of the data.", "false"},
      {"prior_only_drops",
       Type::kText,
       "With prior_only and factors: every likelihood, which is the default, or only that of the "
       "sequences, so that traits still count.",
       "",
       {},
       {"all", "sequences"}},
      Option{"moves", Type::kList,
             "Names of moves, or objects with a type: replaces the automatic choice."}
          .holding("move"),
      Option{"extra_moves", Type::kList, "Moves to run as well, such as a plugin's."}.holding(
          "move"),
  };
}

std::vector<Option> prior_options() {
  return {
      {"draws", Type::kInteger, "Independent dated trees to write.", "0", {0, 1e9}},
      {"cdf_ages", Type::kList, "Ages at which to report each node's distribution.", "[]"},
      {"rate_points",
       Type::kInteger,
       "Values of the estimated rates to average over. By default as many as an error under 0.01 "
       "needs.",
       "",
       {2, 65536}},
  };
}

std::vector<Option> given_shift_options() {
  return {
      {"name", Type::kText, "For messages and for the names of its parameters."},
      {"taxa", Type::kList, "Tips whose common ancestor is the clade.", Option::kRequired},
      {"age", Type::kNumber, "When its stem lineage shifts.", Option::kRequired, Option::kPositive},
      Option{"process", Type::kObject, "What it follows from then on.", "{}"}.holding("tree_prior"),
  };
}

std::multimap<std::string, std::vector<Option>> section_options() {
  return {{"calibration", calibration_options()},
          {"data", data_options()},
          {"data", hessian_options()},
          {"mcmc", mcmc_options()},
          {"prior", prior_options()},
          {"epoch", epoch_options()},
          {"event", event_options()},
          {"given_shift", given_shift_options()},
          {"shifts", shift_test_options()},
          {"tested_clade", tested_clade_options()},
          {"simulate", simulate_options()},
          {"simulated_shift", simulated_shift_options()},
          {"experiment", experiment_options()},
          {"traits", traits_options()},
          {"trait_model", trait_model_options()},
          {"regimes", regime_options()},
          {"painted_clade", painted_clade_options()},
          {"trait_shifts", trait_shift_options()}};
}

}  // namespace stemcrown
