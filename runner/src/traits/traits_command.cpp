#include "traits/traits_command.hpp"

#include <fmt/format.h>

#include "results/inspection.hpp"
#include "stemcrown/core/version.hpp"
#include "traits/trait_factor.hpp"
#include "traits/trait_options.hpp"
#include "traits/trait_results.hpp"

namespace stemcrown {
namespace {

Outcome analyse_traits(Job& job) {
  Config& config = job.config;
  Watch watch(job.listener);
  TraitSetup setup(config);
  setup.phylogeny.pulse = watch.pulse();
  watch.obey(config.settings(), {"traits", "mcmc"});
  job.tell();
  const std::string overview =
      fmt::format("{} on {} of {} tips", short_list(setup.table.names()),
                  setup.input.tree().tip_count() - setup.table.tips_without_data().size(),
                  setup.input.tree().tip_count());
  job.listener.note(overview);
  TraitResults results{setup, config, job.summary, watch};
  results.summary.add("rows", setup.table.data().tips.size());
  results.summary.add("tips_without_data", setup.table.tips_without_data());
  results.summary.add("unmatched_rows", setup.table.unmatched());
  results.page.paragraph(
      fmt::format("{}, by Stemcrown {}. Bars run from each trait's least value to its greatest.",
                  overview, STEMCROWN_VERSION));
  if (!setup.settings.has("shifts")) results.add_tree("tree", traits::Painting());
  if (!setup.models.empty()) add_trait_models(results, job.request.threads);
  const auto add = [&](const char* key, const char* name, void (*part)(TraitResults&)) {
    if (setup.settings.has(key) && !watch.for_each("searches", 1, 1, [&](int) { part(results); }))
      results.unfinished.emplace_back(name);
  };
  add("pca", "the PCA", add_principal_axes);
  add("shifts", "the search for shifts", add_trait_shifts);
  job.tell();
  if (!results.unfinished.empty()) {
    watch.explain("the results lack " + short_list(results.unfinished));
    results.summary.add("unfinished", results.unfinished);
  }

  job.open_folder();
  for (const auto& [name, text] : results.files) job.folder.write(name, text);
  job.write_report(results.page);
  return {!results.unfinished.empty(), results.text};
}

// A faulty tree has been reported, and a missing one has not.
void check_traits(Inspection& found) {
  if (found.has("traits") && (found.has_tree || !found.has("tree")))
    found.try_to_read([](Config& copy) { const TraitSetup checked(copy); });
}

}  // namespace

CommandSpec traits_spec() {
  using enum Option::Type;
  return {.name = "traits",
          .description = "Fit models of trait evolution.",
          .run = analyse_traits,
          .keys = {{Option{"traits", kObject, "What `traits` fits."}.holding("traits")},
                   {{"traits", traits_options()},
                    {"trait_model", trait_model_options()},
                    {"regimes", regime_options()},
                    {"painted_clade", painted_clade_options()},
                    {"trait_shifts", trait_shift_options()}}},
          .check = check_traits,
          .add_components = register_trait_factor,
          .more_files = R"(traits-(ancestors|simulated|pca)\.tsv)",
          .takes_dated_tree = true};
}

}  // namespace stemcrown
