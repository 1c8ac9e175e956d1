#include "stemcrown/analysis/config.hpp"
#include "stemcrown/likelihoods/substitution_spec.hpp"
#include "stemcrown/moves/moves.hpp"
#include "stemcrown/priors/components.hpp"

namespace stemcrown {

using Type = Option::Type;

std::string version() { return STEMCROWN_VERSION; }

Registry builtin_registry() {
  Registry registry;
  register_densities(registry);
  register_tree_priors(registry);
  register_clocks(registry);
  register_substitution_models(registry);
  moves::register_all(registry);
  return registry;
}

std::vector<Option> config_options() {
  return {
      {"tree", Type::kText, "A Newick or NEXUS file, or Newick text.", Option::kRequired},
      {"tree_index",
       Type::kInteger,
       "Which tree of the file to use, counted from 1.",
       "",
       {1, 1e9}},
      {"outgroup", Type::kList, "Taxa on one side of the root, to root the tree."},
      {"time_unit", Type::kText, "The unit of all ages and rates, such as Ma. A label only."},
      {"calibrations", Type::kList, "What is known of the ages.", "[]"},
      {"tree_prior", Type::kObject, "The process that made the tree.", "{}"},
      {"data", Type::kList, "The alignments.", "[]"},
      {"clock", Type::kObject, "How rates vary among branches."},
      {"factors", Type::kList, "Further terms of the posterior, from components that you add."},
      {"mcmc", Type::kObject, "How long `run` samples."},
      {"prior", Type::kObject, "What `prior` reports."},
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
      {"density", Type::kObject, "A density on the age."},
  };
}

std::vector<Option> data_options() {
  return {
      {"alignment", Type::kText, "A FASTA, PHYLIP, PAML or NEXUS file; or else give a hessian.",
       Option::kRequired},
      {"model", Type::kObject, "The substitution model.", "{}"},
      {"partitions", Type::kList, "NEXUS charset names or site ranges, one per partition."},
      {"drop_unmatched", Type::kFlag, "Whether to ignore sequences that match no tip.", "false"},
      {"approximate", Type::kFlag,
       "Whether to date with a quadratic fitted to the likelihood, which is far faster.", "false"},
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
      {"moves", Type::kList,
       "Names of moves, or objects with a type: replaces the automatic choice."},
  };
}

std::vector<Option> prior_options() {
  return {
      {"draws", Type::kInteger, "Independent dated trees to write.", "0", {0, 1e9}},
      {"cdf_ages", Type::kList, "Ages at which to report each node's distribution.", "[]"},
      {"rate_points",
       Type::kInteger,
       "Values of the estimated rates to average over. By default 16 to 512, by the tree's size.",
       "",
       {2, 65536}},
  };
}

}  // namespace stemcrown
