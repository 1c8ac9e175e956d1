#include <fmt/format.h>

#include "stemcrown/commands/commands.hpp"
#include "stemcrown/core/version.hpp"
#include "traits/trait_results.hpp"

namespace stemcrown {

Outcome traits_command(const Request& request, const Registry& registry, Listener& caller) {
  ResultFolder folder(request, false, R"(traits-(ancestors|simulated|pca)\.tsv)");
  Config config(request, registry);
  Listener& listener = config.listen(caller);
  const TraitSetup setup(config);
  config.tell(listener);
  const std::string overview =
      fmt::format("{} on {} of {} tips", short_list(setup.table.names()),
                  setup.input.tree().tip_count() - setup.table.tips_without_data().size(),
                  setup.input.tree().tip_count());
  listener.note(overview);
  TraitResults results{setup, config, SummaryFile("traits", config)};
  results.summary.add("rows", setup.table.data().tips.size());
  results.summary.add("tips_without_data", setup.table.tips_without_data());
  results.summary.add("unmatched_rows", setup.table.unmatched());
  results.page.paragraph(
      fmt::format("{}, by Stemcrown {}. Bars run from each trait's least value to its greatest.",
                  overview, STEMCROWN_VERSION));
  if (!setup.settings.has("shifts")) results.add_tree("tree", traits::Painting());
  if (!setup.models.empty()) add_trait_models(results, request.threads);
  if (setup.settings.has("shifts")) add_trait_shifts(results);
  if (setup.settings.has("pca")) add_principal_axes(results);
  config.tell(listener);

  folder.open(config);
  for (const auto& [name, text] : results.files) folder.write(name, text);
  folder.write(results.page, config);
  results.summary.write(folder);
  return {false, results.text};
}

}  // namespace stemcrown
