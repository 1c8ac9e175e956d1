#include "inputs/node_table.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>

namespace stemcrown {

NodeTable::NodeTable(const Settings& path, std::span<const std::string> names, Context& context) {
  const std::string source = context.path(path).string();
  const NameIndex index({names.begin(), names.end()});
  const auto is_name = [&](const std::string& cell) { return index.find(cell).has_value(); };
  std::optional<Table> table = Table::parse(read_text(source), source, [&](const Table::Row& row) {
    return row.cells.size() > 1 && std::ranges::any_of(row.cells, is_name);
  });
  if (!table) {
    throw InputError(fmt::format(
        "{}: no row has a name from the tree, such as {}, beside a value; check the names", source,
        names[0]));
  }
  table_ = std::make_shared<const Table>(std::move(*table));
  std::size_t first_row = table_->recognised();
  const std::vector<std::string>& cells = table_->rows()[first_row].cells;
  name_column_ = std::ranges::find_if(cells, is_name) - cells.begin();
  read_header(first_row);
  for (const Table::Row& row : std::span(table_->rows()).subspan(first_row)) {
    if (row.cells.size() > headings_.size()) {
      throw InputError(
          fmt::format("{}: it has {} cells, and the header {}; put a cell that holds the separator "
                      "in double quotes",
                      table_->place(row), row.cells.size(), headings_.size()));
    }
    if (const std::optional<int> node = index.find(row.cell(name_column_))) {
      entries_.push_back({*node, &row});
    } else {
      unmatched_.push_back(row.cell(name_column_).empty() ? table_->place(row)
                                                          : row.cell(name_column_));
    }
  }
  std::ranges::stable_sort(entries_, {}, &Entry::node);
}

// Above the first row that matches there may be rows that do not, a header, and a title. The header
// is the nearest that has words where the data have numbers, or in a table of words the nearest
// that is as wide.
void NodeTable::read_header(std::size_t& first_row) {
  const std::vector<Table::Row>& rows = table_->rows();
  std::size_t width = 0;
  std::vector<bool> numeric;
  constexpr std::size_t kRowsSampled = 50;
  for (const Table::Row& row :
       std::span(rows).subspan(first_row, std::min(kRowsSampled, rows.size() - first_row))) {
    numeric.resize(width = std::max(width, row.cells.size()));
    for (std::size_t c = 0; c < row.cells.size(); ++c)
      numeric[c] = numeric[c] || (c != name_column_ && Table::is_number(row.cells[c]));
  }
  const auto is_data = [&](const Table::Row& row) {
    bool has_value = false;
    for (std::size_t c = 0; c < width; ++c) {
      if (!numeric[c] || row.cell(c).empty()) continue;
      if (!Table::is_number(row.cell(c)) && !Table::is_missing(row.cell(c))) return false;
      has_value = true;
    }
    return has_value;
  };
  while (first_row > 0 && is_data(rows[first_row - 1])) --first_row;
  if (first_row > 0) {
    const std::vector<std::string>& above = rows[first_row - 1].cells;
    // R leaves out the heading of its row names. A lone cell above two columns may also be a title.
    const bool lacks_first = above.size() + 1 == width && name_column_ == 0 &&
                             (width > 2 || above[0].find(' ') == std::string::npos);
    if (lacks_first) headings_.emplace_back();
    if (lacks_first || above.size() > 1)
      headings_.insert(headings_.end(), above.begin(), above.end());
  }
  if (!headings_.empty()) return;
  for (const Table::Row& row : std::span(rows).subspan(first_row))
    width = std::max(width, row.cells.size());
  for (std::size_t c = 1; c <= width; ++c) headings_.push_back(fmt::format("column{}", c));
}

std::size_t NodeTable::column(const Settings& name) const {
  const std::string wanted = name.text();
  for (const bool exact : {true, false}) {
    const auto matches = [&](const std::string& heading) {
      return exact ? heading == wanted : boost::iequals(heading, wanted);
    };
    const auto count = std::ranges::count_if(headings_, matches);
    if (count > 1) name.fail("the table has several columns of this name; rename one");
    if (count == 1) return std::ranges::find_if(headings_, matches) - headings_.begin();
  }
  name.fail(
      fmt::format("the table has no column \"{}\".{}", wanted, suggestion(wanted, headings_)));
}

std::vector<std::string> NodeTable::numeric_columns() const {
  std::vector<std::string> found;
  for (std::size_t c = 0; c < headings_.size(); ++c) {
    int balance = 0;
    for (const Entry& entry : entries_) {
      if (!Table::is_missing(entry.row->cell(c)))
        balance += Table::is_number(entry.row->cell(c)) ? 1 : -1;
    }
    if (balance > 0 && c != name_column_ && !headings_[c].empty()) found.push_back(headings_[c]);
  }
  return found;
}

double NodeTable::number(const Entry& entry, std::size_t column) const {
  return table_->number(*entry.row, column, headings_[column]).value_or(std::nan(""));
}

}  // namespace stemcrown
