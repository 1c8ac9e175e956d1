// The keys of `traits`.

#include "traits/trait_options.hpp"

#include "inputs/sampled_trees.hpp"
#include "results/watch.hpp"

namespace stemcrown {

std::vector<Option> trait_table_options() {
  using enum Option::Type;
  return {
      {"table", kText, "A CSV or TSV file with a column of tip names.", Option::kRequired},
      {"columns", kList, "The traits. By default, every column of numbers that has no other use."},
      {"errors", kList, "Columns of standard errors, one for each trait."},
      {"drop_unmatched", kFlag, "Whether to ignore rows that match no tip.", "false"},
  };
}

std::vector<Option> traits_options() {
  using enum Option::Type;
  std::vector<Option> options = trait_table_options();
  options.insert(
      options.end(),
      {
          Option{"models", kList, "The models to fit. By default bm and ou."}.holding(
              "trait_model"),
          {"method", kText, "Maximum likelihood, or restricted.", R"("ml")", {}, {"ml", "reml"}},
          {"pca",
           kText,
           "Principal axes of the Brownian rates.",
           "",
           {},
           {"covariance", "correlation"}},
          Option{"shifts", kObject, "A search for shifts."}.holding("trait_shifts"),
          time_limit_option(),
      });
  std::ranges::copy(tree_sample_options(), std::back_inserter(options));
  return options;
}

std::vector<Option> trait_model_options() {
  using enum Option::Type;
  return {
      {"name", kText, "For the results. By default its type."},
      {"type",
       kText,
       "Brownian motion, Ornstein-Uhlenbeck, or integrated OU.",
       Option::kRequired,
       {},
       {"bm", "ou", "iou"}},
      {"root",
       kText,
       "How an OU process starts. By default at its optimum.",
       "",
       {},
       {"free", "optimum", "stationary"}},
      {"alpha", kAny,
       R"(The pull: "scalar", "diagonal" or "full" to estimate it; or a number or a matrix.)"},
      {"sigma2", kAny, "Fixes the rate: a number or a matrix."},
      {"lambda", kAny, "Pagel's: true to estimate it, or a number."},
      {"error", kAny, "The variance within tips: true to estimate it, or a number or a matrix."},
      {"drift", kFlag, "Whether bm or iou has a trend.", "false"},
      {"root_value", kAny, "Fixes a free root: a number for each trait."},
      {"optimum", kAny, "Fixes the optimum: a number for each trait."},
      Option{"regimes", kObject,
             "Where on the tree each regime holds; {} for the map of a SIMMAP tree."}
          .holding("regimes"),
      {"predictors", kList, "Columns of numbers to regress on."},
      {"groups", kList, "Columns of categories to regress on."},
      {"ancestors", kFlag, "Whether to write the states of all nodes.", "false"},
      {"simulate", kInteger, "Data sets to draw from the fitted model.", "0", {0, 1e5}},
  };
}

std::vector<Option> regime_options() {
  using enum Option::Type;
  return {
      {"table", kText, "A CSV or TSV file with a column of node labels."},
      {"column", kText, "Its column of regimes."},
      {"length", kText,
       "Its column of lengths, if a branch has several rows, from the parent's end."},
      {"shift_point",
       kNumber,
       "Where the nodes' labels are their regimes: the share of a branch that is in the younger "
       "node's regime. By default 0.5.",
       "",
       {0, 1}},
      Option{"clades", kList, "Clades with regimes of their own, in place of a table."}.holding(
          "painted_clade"),
      {"vary", kList,
       "What differs: optimum, sigma2, alpha or drift. By default optimum for ou, and otherwise "
       "sigma2."},
  };
}

std::vector<Option> painted_clade_options() {
  using enum Option::Type;
  return {
      {"taxa", kList, "Tips whose common ancestor is the clade. Its stem is painted too.",
       Option::kRequired},
      {"regime", kText, "Its name. Clades may share one.", Option::kRequired},
  };
}

std::vector<Option> trait_shift_options() {
  using enum Option::Type;
  return {
      {"type",
       kText,
       "Shifts in the OU optimum, or in the Brownian rate.",
       R"("optimum")",
       {},
       {"optimum", "rate"}},
      {"max", kInteger, "The most shifts. By default as many as are needed.", "", {1, 60}},
  };
}

}  // namespace stemcrown
