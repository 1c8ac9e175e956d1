#pragma once

#include "results/summary_file.hpp"
#include "results/watch.hpp"
#include "stemcrown/traits/fit.hpp"
#include "traits/trait_setup.hpp"

namespace stemcrown {

/// What the parts of `traits` add to. Nothing is written until all have succeeded, or been stopped.
struct TraitResults {
  const TraitSetup& setup;
  Config& config;
  SummaryFile& summary;
  Watch& watch;
  std::vector<std::string> unfinished{};  ///< What a stop left out, for the user.
  report::Page page{"Trait evolution"};
  std::map<std::string, std::string> files{};
  std::string text{};  ///< For the terminal.

  /// To the page and the terminal.
  void add_table(const std::vector<report::Page::Row>& rows);
  void add_estimates(const std::vector<traits::Estimate>& estimates, Record& record);
  /// With the traits at the tips. `marked` nodes are numbered.
  void add_tree(const std::string& name, const traits::Painting& painting,
                const std::vector<int>& marked = {});
  /// The name of a node, and tips whose common ancestor it is.
  Record clade_record(int v) const;
};

void add_trait_models(TraitResults& results, int threads);
void add_principal_axes(TraitResults& results);
void add_trait_shifts(TraitResults& results);

}  // namespace stemcrown
