#include <fmt/format.h>

#include "traits/trait_categories.hpp"
#include "traits/trait_model_input.hpp"
#include "traits/trait_options.hpp"

namespace stemcrown {
namespace {

constexpr std::size_t kMostRegimes = 200;

int regime_named(std::vector<std::string>& names, const std::string& name, const Settings& place) {
  const auto index = static_cast<int>(std::ranges::find(names, name) - names.begin());
  if (index == std::ssize(names)) names.push_back(name);
  if (names.size() > kMostRegimes)
    place.fail(fmt::format("has more than {} regimes; merge some", kMostRegimes));
  return index;
}

traits::Painting paint_clades(const Settings& clades, const TreeInput& input, Context& context) {
  const Tree& tree = input.tree();
  std::vector<std::string> names{"background"};
  std::vector<int> regimes(tree.node_count(), -1);
  std::vector<std::string> spellings = names;
  for (Settings& clade : clades.items()) {
    clade.validate(painted_clade_options());
    spellings.push_back(clade["regime"].text());
  }
  const auto categories = read_categories(spellings, clades, context);
  names[0] = categories.at(names[0]);
  for (const Settings& clade : clades.items()) {
    const int v = input.find_clade(clade["taxa"], context);
    if (v == tree.root() || regimes[v] >= 0)
      clade.fail("is the whole tree, or a clade that is listed already; remove it");
    regimes[v] = regime_named(names, categories.at(clade["regime"].text()), clades);
  }
  regimes[tree.root()] = 0;
  for (int v = tree.root() - 1; v >= 0; --v)
    regimes[v] = regimes[v] >= 0 ? regimes[v] : regimes[tree.parent(v)];
  return traits::Painting(regimes, names);
}

traits::Painting paint_from_table(const Settings& settings, const TreeInput& input,
                                  Context& context) {
  const Tree& tree = input.tree();
  const NodeTable table(settings["table"], input.named().names, context);
  if (!table.unmatched().empty()) {
    context.notes.push_back(settings.place() + ": rows that match no node, which are left out: " +
                            short_list(table.unmatched()));
  }
  const std::size_t column = table.column(settings["column"]);
  std::vector<std::string> spellings;
  for (const NodeTable::Entry& entry : table.entries()) {
    if (!Table::is_missing(entry.row->cell(column))) spellings.push_back(entry.row->cell(column));
  }
  const auto categories = read_categories(spellings, settings["column"], context);
  traits::Painting painting({}, {});
  std::vector<std::vector<traits::Painting::Segment>> branches(tree.node_count());
  for (const NodeTable::Entry& entry : table.entries()) {
    const std::string& name = entry.row->cell(column);
    if (Table::is_missing(name)) continue;
    const double length =
        settings.has("length") ? table.number(entry, table.column(settings["length"])) : 1;
    if (!(length >= 0) || (!settings.has("length") && !branches[entry.node].empty())) {
      throw InputError(
          table.table().place(*entry.row) +
          ": each stretch of a branch needs a length, in the column that regimes.length names");
    }
    branches[entry.node].push_back(
        {regime_named(painting.names, categories.at(name), settings), std::max(length, 1e-300)});
  }
  std::vector<std::string> unpainted;
  for (int v = 0; v <= tree.root(); ++v) {
    if (!branches[v].empty()) continue;
    if (v == tree.root()) {
      const int regime = branches[tree.left(v)][0].regime;
      if (unpainted.empty() && regime != branches[tree.right(v)][0].regime)
        unpainted.emplace_back("the root");
    } else if (tree.is_tip(v) || input.named().lengths[v] != 0) {
      unpainted.push_back(input.default_name(v));
    }
    branches[v] = {{tree.is_tip(v) ? 0 : branches[tree.left(v)][0].regime, 1}};
  }
  if (!unpainted.empty()) {
    settings.fail("these have no regime: " + short_list(unpainted) +
                  ". Give every node a label and a row, or paint by \"clades\"");
  }
  painting.segments.clear();
  for (const auto& branch : branches) {
    painting.starts.push_back(static_cast<int>(painting.segments.size()));
    double total = 0;
    for (const auto& segment : branch) total += segment.share;
    for (const auto& segment : branch)
      painting.segments.push_back({segment.regime, segment.share / total});
  }
  painting.starts.push_back(static_cast<int>(painting.segments.size()));
  return painting;
}

}  // namespace

traits::Painting read_painting(const Settings& regimes, const TreeInput& tree, Context& context) {
  if (regimes.has("clades") == regimes.has("table") ||
      regimes.has("table") != regimes.has("column")) {
    regimes.fail(R"(give either "clades", or a "table" and its "column")");
  }
  return regimes.has("clades") ? paint_clades(regimes["clades"], tree, context)
                               : paint_from_table(regimes, tree, context);
}

}  // namespace stemcrown
