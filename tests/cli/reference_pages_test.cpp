// The reference pages list exactly the keys and types that the program accepts.

#include <gmock/gmock.h>

#include <set>
#include <sstream>

#include "config/config.hpp"
#include "stemcrown/io/text_file.hpp"

namespace stemcrown {
namespace {

using Words = std::set<std::string>;

// The words in backquotes in one column of the tables under a heading.
Words table_words(const std::string& page, const std::string& heading, int column = 1) {
  std::istringstream lines(read_text(std::filesystem::path(STEMCROWN_SOURCE_DIR) / "docs" / page));
  Words words;
  bool inside = false;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('#')) inside = line.substr(line.find(' ') + 1) == heading;
    if (!inside || !line.starts_with('|')) continue;
    std::istringstream cells(line);
    std::string cell;
    for (int i = 0; i <= column; ++i) std::getline(cells, cell, '|');
    std::istringstream parts(cell);
    for (std::string word; std::getline(parts, word, '`') && std::getline(parts, word, '`');) {
      words.insert(word);
    }
  }
  return words;
}

Words names_of(const std::vector<Option>& options, Words words = {}) {
  for (const Option& option : options) words.insert(option.name);
  return words;
}

// "type", and the types and keys of all components of a kind.
Words component_words(const std::string& kind) {
  const Registry registry = builtin_registry();
  Words words{"type"};
  for (const Component& component : registry.components()) {
    if (component.kind != kind) continue;
    words.insert(component.name);
    words = names_of(component.options, words);
  }
  return words;
}

void expect_section(const std::string& heading, const Words& accepted,
                    const std::string& page = "configuration.md") {
  EXPECT_THAT(table_words(page, heading), testing::ContainerEq(accepted)) << heading;
}

TEST(ReferencePages, ListTheKeysOfEverySection) {
  expect_section("Top level", names_of(config_options()));
  expect_section("calibrations", names_of(calibration_options()));
  expect_section("data", names_of(data_options(), names_of(hessian_options())));
  expect_section("mcmc", names_of(mcmc_options()));
  expect_section("prior", names_of(prior_options()));
  expect_section("Given shifts", names_of(given_shift_options()));
  expect_section("Keys", names_of(shift_test_options()), "shifts.md");
  expect_section("simulate", names_of(simulate_options()), "experiments.md");
  expect_section("experiment", names_of(experiment_options()), "experiments.md");
  expect_section("Keys", names_of(traits_options()), "traits.md");
  expect_section("Keys of a model", names_of(trait_model_options()), "traits.md");
  expect_section("Regimes", names_of(regime_options()), "traits.md");
}

TEST(ReferencePages, ListEveryComponentAndItsKeys) {
  const Registry registry = builtin_registry();
  Words kinds;
  for (const Component& component : registry.components()) kinds.insert(component.kind);
  kinds.erase("density");
  for (const std::string& kind : kinds) expect_section(kind, component_words(kind));

  Words densities = table_words("densities.md", "Types", 1);
  densities.merge(table_words("densities.md", "Types", 2));
  EXPECT_THAT(densities, testing::ContainerEq(component_words("density")));
}

}  // namespace
}  // namespace stemcrown
