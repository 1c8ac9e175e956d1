#include "traits/trait_table.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>
#include <nlohmann/json.hpp>

#include "traits/trait_categories.hpp"
#include "traits/trait_copies.hpp"

namespace stemcrown {
namespace {

std::vector<Settings> items_at(const Settings& settings, const char* key) {
  return settings.has(key) ? settings[key].items() : std::vector<Settings>();
}

// One row for each tip: the mean of those of `values` that are complete. Of a tip with any among
// the first `preferred`, only those count.
traits::Data means_by_tip(const std::vector<const NodeTable::Entry*>& rows,
                          const traits::Matrix& values, int preferred) {
  std::map<int, std::vector<int>> by_tip;
  for (int row = 0; row < values.rows(); ++row) {
    if (values.row(row).hasNaN()) continue;
    std::vector<int>& own = by_tip[rows[row]->node];
    if (row < preferred || own.empty() || own[0] >= preferred) own.push_back(row);
  }
  traits::Data means{{}, traits::Matrix(std::ssize(by_tip), values.cols())};
  for (const auto& [tip, own] : by_tip) {
    means.values.row(std::ssize(means.tips)) = values(own, Eigen::indexing::all).colwise().mean();
    means.tips.push_back(tip);
  }
  return means;
}

}  // namespace

TraitTable::TraitTable(Settings& settings, const TreeInput& tree, Context& context,
                       std::vector<std::string> other_uses)
    : table_(settings["table"], tree.tip_names(), context) {
  const std::vector<Settings> errors = items_at(settings, "errors");
  for (const Settings& column : errors) other_uses.push_back(column.text());
  if (!settings.has("columns")) {
    std::vector<std::string> numeric = table_.numeric_columns();
    for (const std::string& used : other_uses)
      std::erase_if(numeric, [&](const std::string& name) { return boost::iequals(name, used); });
    settings.json()["columns"] = numeric;
  }
  std::vector<std::size_t> columns;
  for (const Settings& name : settings["columns"].items()) {
    if (std::ranges::count(columns, table_.column(name)) > 0)
      name.fail("is listed twice; keep one");
    columns.push_back(table_.column(name));
    names_.push_back(table_.headings()[columns.back()]);
  }
  if (columns.empty() || columns.size() > kMaxTraits)
    settings["columns"].fail(fmt::format("must name 1 to {} columns of numbers", kMaxTraits));
  if (!errors.empty() && errors.size() != columns.size())
    settings["errors"].fail("needs one column for each trait");

  for (const NodeTable::Entry& entry : table_.entries()) {
    if (!std::ranges::all_of(
            columns, [&](std::size_t c) { return Table::is_missing(entry.row->cell(c)); })) {
      rows_.push_back(entry);
    }
  }
  std::vector<std::size_t> used = columns;
  for (std::size_t c = 0; c < table_.headings().size(); ++c) {
    const auto is_heading = [&](const std::string& name) {
      return boost::iequals(name, table_.headings()[c]);
    };
    if (std::ranges::any_of(other_uses, is_heading)) used.push_back(c);
  }
  drop_copied_rows(rows_, table_.table(), used, tree.tip_names(), context);
  for (const NodeTable::Entry& entry : rows_) data_.tips.push_back(entry.node);
  match_tips(settings, tree, context);
  data_.values.resize(std::ssize(rows_), std::ssize(columns));
  data_.errors.resize(std::ssize(rows_), std::ssize(errors));
  for (int trait = 0; trait < std::ssize(columns); ++trait) {
    const std::size_t error_column = errors.empty() ? 0 : table_.column(errors[trait]);
    std::set<double> seen;
    for (int row = 0; row < std::ssize(rows_); ++row) {
      const double value = data_.values(row, trait) = table_.number(rows_[row], columns[trait]);
      if (!std::isnan(value) && seen.size() < 2) seen.insert(value);
      if (errors.empty()) continue;
      const double error = std::isnan(value) ? 0 : table_.number(rows_[row], error_column);
      if (!(error >= 0))
        throw InputError(table_.table().place(*rows_[row].row) +
                         ": a standard error is missing or negative; write 0 for none");
      data_.errors(row, trait) = error * error;
    }
    if (seen.size() < 2)
      settings["columns"].fail(names_[trait] + " does not vary among the tips; leave it out");
  }
}

bool TraitTable::repeats_exactly(int trait) const {
  bool repeats = false;
  for (int row = 0, last = -1; row < std::ssize(data_.tips); ++row) {
    if (std::isnan(data_.values(row, trait))) continue;
    if (last >= 0 && data_.tips[last] == data_.tips[row]) {
      if (data_.values(last, trait) != data_.values(row, trait)) return false;
      repeats = true;
    }
    last = row;
  }
  return repeats;
}

void TraitTable::match_tips(const Settings& settings, const TreeInput& tree, Context& context) {
  constexpr std::size_t kShown = 30;
  for (int tip = 0; tip < tree.tree().tip_count(); ++tip) {
    if (!std::ranges::binary_search(data_.tips, tip)) bare_.push_back(tree.tip_names()[tip]);
  }
  // With no tip left over, a row that matches none cannot be a misspelling.
  if (!unmatched().empty() && !bare_.empty() && !settings["drop_unmatched"].flag()) {
    settings["table"].fail(
        fmt::format("rows that match no tip: {}. Tips with no data: {}. Correct the names, or set "
                    "\"drop_unmatched\": true",
                    short_list(unmatched(), kShown), short_list(bare_, kShown)));
  }
  if (!unmatched().empty())
    context.notes.push_back("rows that match no tip, which are left out: " +
                            short_list(unmatched(), kShown));
  if (!bare_.empty())
    context.notes.push_back("tips with no trait data: " + short_list(bare_, kShown));
  if (has_replicates()) {
    context.notes.push_back(
        fmt::format("some tips, such as {}, have several rows; they count as individuals that vary "
                    "within the tip",
                    tree.tip_names()[*std::ranges::adjacent_find(data_.tips)]));
  }
}

TraitTable::Regression TraitTable::regression(const Settings& model, Context& context) const {
  constexpr std::size_t kMostPredictors = 500;
  std::vector<std::size_t> columns;
  for (const char* key : {"predictors", "groups"}) {
    for (const Settings& name : items_at(model, key)) columns.push_back(table_.column(name));
  }
  if (columns.empty()) return {data_};
  Regression found{data_};
  const auto has_predictors = [&](const NodeTable::Entry& entry) {
    return std::ranges::none_of(
        columns, [&](std::size_t c) { return Table::is_missing(entry.row->cell(c)); });
  };
  std::vector<const NodeTable::Entry*> kept;
  for (int row = 0; row < std::ssize(rows_); ++row) {
    if (!has_predictors(rows_[row])) continue;
    const auto to = std::ssize(kept);
    found.data.tips[to] = data_.tips[row];
    found.data.values.row(to) = data_.values.row(row);
    if (data_.errors.size() > 0) found.data.errors.row(to) = data_.errors.row(row);
    kept.push_back(&rows_[row]);
  }
  found.data.tips.resize(kept.size());
  for (traits::Matrix* matrix : {&found.data.values, &found.data.errors})
    matrix->conservativeResize(std::ssize(kept), matrix->cols());
  if (kept.size() < rows_.size()) {
    context.warnings.push_back(
        fmt::format("{}: {} rows lack a predictor and are left out, so its likelihood cannot be "
                    "compared with that of a model that has them",
                    model.place(), rows_.size() - kept.size()));
  }
  // All rows follow, unfitted: the traits of those that have none can be predicted.
  const auto fitted = static_cast<int>(kept.size());
  for (const NodeTable::Entry& entry : table_.entries()) {
    if (model["ancestors"].flag() && has_predictors(entry)) kept.push_back(&entry);
  }
  std::vector<double> cells;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::string& heading = table_.headings()[columns[i]];
    const auto first = static_cast<int>(found.predictors.size());
    if (i < items_at(model, "predictors").size()) {
      found.predictors.push_back(heading);
      for (const auto* entry : kept) cells.push_back(table_.number(*entry, columns[i]));
    } else {
      std::vector<std::string> spellings(kept.size());
      std::ranges::transform(kept, spellings.begin(),
                             [&](const auto* entry) { return entry->row->cell(columns[i]); });
      const auto categories = read_categories(spellings, model["groups"], context);
      std::set<std::string> levels;
      for (int row = 0; row < fitted; ++row) levels.insert(categories.at(spellings[row]));
      if (levels.size() < 2 || first + levels.size() > kMostPredictors) {
        model["groups"].fail(fmt::format("{} has {} categories; it needs 2 to {}", heading,
                                         levels.size(), kMostPredictors));
      }
      for (const std::string& level : levels) {
        if (level == *levels.begin()) continue;
        found.predictors.push_back(fmt::format("{}={}", heading, level));
        for (const std::string& spelling : spellings) {
          const std::string& own = categories.at(spelling);
          cells.push_back(levels.contains(own) ? static_cast<double>(own == level) : std::nan(""));
        }
      }
    }
    found.terms.push_back({heading, first, static_cast<int>(found.predictors.size()) - first});
  }
  const traits::Matrix all =
      traits::Matrix::Map(cells.data(), std::ssize(kept), std::ssize(found.predictors));
  found.data.predictors = all.topRows(fitted);
  found.at_tips = means_by_tip(kept, all, fitted);
  return found;
}

}  // namespace stemcrown
