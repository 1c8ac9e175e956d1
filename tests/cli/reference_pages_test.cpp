// The reference pages list exactly the keys and types that the program accepts.

#include <gmock/gmock.h>

#include <set>
#include <sstream>

#include "command_table.hpp"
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

Words section_words(const std::string& section) {
  Words words;
  for (const auto& [name, options] : all_config_keys().sections) {
    if (name == section) words = names_of(options, words);
  }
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
  expect_section("Top level", names_of(all_config_keys().top_level));
  expect_section("calibrations", section_words("calibration"));
  expect_section("tip_ages", section_words("tip_age"));
  expect_section("data", section_words("data"));
  expect_section("mcmc", section_words("mcmc"));
  expect_section("prior", section_words("prior"));
  expect_section("compare", section_words("compare"));
  expect_section("Given shifts", section_words("given_shift"));
  expect_section("Keys", section_words("shifts"), "shifts.md");
  expect_section("simulate", section_words("simulate"), "experiments.md");
  expect_section("experiment", section_words("experiment"), "experiments.md");
  expect_section("Keys", section_words("traits"), "traits.md");
  expect_section("Keys of a model", section_words("trait_model"), "traits.md");
  expect_section("Regimes", section_words("regimes"), "traits.md");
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
