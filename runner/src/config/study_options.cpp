// The keys of `shifts`, `simulate` and `experiment`.

#include "config/options.hpp"
#include "stemcrown/core/tree.hpp"

namespace stemcrown {

std::vector<Option> shift_test_options() {
  using enum Option::Type;
  return {
      Option{"clades", kAny, R"("all", or a list of clades, each with taxa and an age.)",
             R"("all")"}
          .holding("tested_clade"),
      {"simulations",
       kInteger,
       "For the p-values; 0 for none. By default 999, or 99 for an undated tree.",
       "",
       {0, 1e7}},
  };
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
      {"sites", kInteger, "The length of the alignment; 0 for none.", "0", {0, 2e8}},
      Option{"model", kObject, "The substitution model."}.holding("model"),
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

std::vector<Option> experiment_options() {
  using enum Option::Type;
  return {
      {"analysis",
       kText,
       "What is done with each replicate.",
       Option::kRequired,
       {},
       {"run", "prior", "shifts", "simulated_shift"}},
      {"replicates", kInteger, "For each setting.", "1", {1, 1e8}},
      {"grid", kObject, R"(For each key to vary, such as "tree_prior.birth", a list of values.)",
       "{}"},
      {"cases", kList, "Objects of such keys with one value each, for changes that go together.",
       "[{}]"},
      {"overrides", kObject, "Keys that the analysis has in place of the simulation's.", "{}"},
  };
}

}  // namespace stemcrown
