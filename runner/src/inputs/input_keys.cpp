#include "inputs/input_keys.hpp"

#include "inputs/constraint_input.hpp"
#include "inputs/tip_age_input.hpp"
#include "stemcrown/commands/calibration_entry.hpp"
#include "stemcrown/priors/components.hpp"

namespace stemcrown {
namespace {

Option blocks_option() {
  return {"blocks",
          Option::Type::kInteger,
          "How many of the file's blocks to use, from the first. By default all.",
          "",
          {1, 1e9}};
}

}  // namespace

ConfigKeys input_keys() {
  using enum Option::Type;
  return {
      {
          {"tree", kText, "A Newick or NEXUS file, or Newick text."},
          {"tree_index", kInteger, "Which tree of the file to use, counted from 1.", "", {1, 1e9}},
          {"outgroup", kList, "Taxa on one side of the root, to root the tree."},
          {"topology",
           kText,
           "fixed is the default for a binary tree. resolve samples within its polytomies, and is "
           "the default if it has any. free keeps only calibrated and named clades, and is the "
           "default with no tree.",
           "",
           {},
           {"fixed", "resolve", "free"}},
          {"time_unit", kText,
           "The unit of all ages and rates, such as Ma. Tables of calibrations are converted to "
           "it."},
          Option{"calibrations", kAny,
                 "What is known of the ages: a list, or a CSV, TSV or treePL file.", "[]"}
              .holding("calibration"),
          {"leave_out", kList,
           "The names of calibrations to ignore, wherever they are written. Their clades keep "
           "their names."},
          Option{"tip_ages", kAny,
                 "The ages of fossils, or the dates of samples: a list, a table, or \"tree\"."}
              .holding("tip_age"),
          Option{"constraints", kList, "Nodes that are older than others, or of the same age."}
              .holding("constraint"),
          {"age_scale", kNumber,
           "The T of the default priors and of the mixed clock. By default the origin, or else "
           "about "
           "the root's age.",
           "", Option::kPositive},
          Option{"tree_prior", kObject, "The process that made the tree.", "{}"}.holding(
              "tree_prior"),
          Option{"data", kList, "Alignments, Hessians or trees with branch lengths.", "[]"}.holding(
              "data"),
      },
      {{"calibration", calibration_options()},
       {"tip_age", tip_age_options()},
       {"constraint", constraint_options()},
       {"clade", clade_options()},
       {"data", data_options()},
       {"data", hessian_options()},
       {"data", length_options()},
       {"epoch", epoch_options()},
       {"event", event_options()},
       {"given_shift", given_shift_options()}}};
}

std::vector<Option> data_options() {
  using enum Option::Type;
  return {
      {"alignment", kText,
       "A FASTA, PHYLIP, PAML, NEXUS, TNT, Clustal or Stockholm file, or a folder of them; or else "
       "give "
       "a hessian, or lengths.",
       Option::kRequired},
      Option{"model", kObject, "The substitution model.", "{}"}.holding("model"),
      {"partitions", kAny,
       "A list of NEXUS charset names or site ranges, one per partition; or a RAxML or NEXUS "
       "partition file."},
      blocks_option(),
      {"ordered", kList,
       R"(The discrete characters whose states are ordered, as in ["1-5", 9] or ["all"]. By default )"
       "those that the file orders."},
      {"drop_unmatched", kFlag, "Whether to ignore sequences that match no tip.", "false"},
      {"drop_ambiguous_sites", kFlag,
       "Whether to remove every site at which a sequence has a gap or an ambiguous letter.",
       "false"},
      {"approximate", kFlag,
       "Whether to date with a quadratic fitted to the likelihood, which is far faster.", "false"},
      {"approximation",
       kText,
       "With approximate: checked, the default, keeps the exact likelihood where a quadratic would "
       "be wrong; plain is MCMCtree's quadratic.",
       "",
       {},
       {"checked", "plain"}},
  };
}

std::vector<Option> hessian_options() {
  using enum Option::Type;
  return {
      {"hessian", kText, "An in.BV file, from MCMCtree, IQ-TREE or an earlier run.",
       Option::kRequired},
      {"alphabet", kText, "What the sequences were.", R"("dna")", {}, {"dna", "protein"}},
      blocks_option(),
      {"transform",
       kText,
       "The scale on which the quadratic is taken. padded, the default, is the arcsine with a "
       "correction near length 0; the others are MCMCtree's. With mcmctree_c it is arcsine.",
       "",
       {},
       {"padded", "arcsine", "sqrt", "log", "none"}},
  };
}

std::vector<Option> length_options() {
  using enum Option::Type;
  return {
      {"lengths", kText, "A tree with lengths in substitutions per site: a file, or Newick text.",
       Option::kRequired},
      {"sites",
       kNumber,
       "The length of the alignment that they were estimated from.",
       Option::kRequired,
       {1, 1e12}},
      {"drop_unmatched", kFlag, "Whether to prune tips that the tree to be dated lacks.", "false"},
  };
}

std::vector<Option> given_shift_options() {
  using enum Option::Type;
  return {
      {"name", kText, "For messages and for the names of its parameters."},
      {"taxa", kList, "Tips whose common ancestor is the clade.", Option::kRequired},
      {"age", kNumber, "When its stem lineage shifts.", Option::kRequired, Option::kPositive},
      Option{"process", kObject, "What it follows from then on.", "{}"}.holding("tree_prior"),
  };
}

}  // namespace stemcrown
