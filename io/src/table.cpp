#include "stemcrown/io/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <span>

#include "output/fields.hpp"
#include "stemcrown/core/error.hpp"
#include "stemcrown/io/scanner.hpp"

namespace stemcrown {
namespace {

// A title or a preamble is short, and looking no further keeps a wrong separator cheap.
constexpr std::size_t kMostRowsAbove = 10'000;

class RowReader {
 public:
  RowReader(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  std::optional<Table::Row> next() {
    while (!rest_.empty()) {
      Table::Row row{line_, {}};
      row.cells.reserve(width_);
      if (rest_.starts_with("# ") || rest_.starts_with("##")) {
        take(rest_.find('\n'));
        take(1);
        continue;
      }
      do {
        row.cells.push_back(cell());
      } while (take(1) == std::string_view(&separator_, 1) && row.cells.size() <= kMaxTableCells);
      while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
      width_ = row.cells.size();
      if (!row.cells.empty()) return row;
    }
    return std::nullopt;
  }

  /// Of a quote that is never closed, or 0.
  int open_quote_line() const { return open_quote_line_; }

 private:
  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    line_ += static_cast<int>(std::ranges::count(taken, '\n'));
    return taken;
  }

  std::string cell() {
    take(rest_.find_first_not_of(' '));
    std::string text;
    while (rest_.starts_with('"')) {
      const int line = line_;
      take(1);
      text += take(rest_.find('"'));
      if (take(1).empty()) open_quote_line_ = line;
      if (rest_.starts_with('"')) text += '"';
    }
    const auto ends_cell = [&](char c) { return c == separator_ || c == '\n'; };
    text += take(std::ranges::find_if(rest_, ends_cell) - rest_.begin());
    if (text.find('\xA0') != std::string::npos) boost::replace_all(text, "\xC2\xA0", " ");
    return std::string(reading::trim(text));
  }

  std::string_view rest_;
  char separator_;
  int line_ = 1;
  std::size_t width_ = 0;  // Of the last row.
  int open_quote_line_ = 0;
};

std::optional<double> plain_number(std::string text) {
  if (text.find('\xE2') != std::string::npos) boost::replace_first(text, "\xE2\x88\x92", "-");
  return reading::to_number(text);
}

// With this decimal mark, and the other one only between groups of three digits.
std::optional<double> marked_number(std::string text, char mark) {
  const char group = mark == '.' ? ',' : '.';
  if (const std::size_t first = text.find(group); first != std::string::npos) {
    const std::size_t start = text.find_first_not_of("+-");
    const std::size_t end = std::min(text.find(mark), text.size());
    if (first == start || first > start + 3 || first > end || text[start] == '0')
      return std::nullopt;
    for (std::size_t i = first; i <= text.size(); ++i) {
      const bool wants_group = i < end && (i - first) % 4 == 0;
      if ((i < text.size() && text[i] == group) != wants_group) return std::nullopt;
    }
    if ((end - first) % 4 != 0) return std::nullopt;
    std::erase(text, group);
  }
  std::ranges::replace(text, mark, '.');
  return plain_number(std::move(text));
}

}  // namespace

const std::string& Table::Row::cell(std::size_t column) const {
  static const std::string kEmpty;
  return column < cells.size() ? cells[column] : kEmpty;
}

std::optional<Table> Table::parse(std::string_view text, const std::string& source,
                                  const Recogniser& recognise) {
  Table table;
  table.source_ = source;
  int first_line = 0;
  for (const char separator : {'\t', ';', ',', '|', ' '}) {
    if (separator == ' ' && first_line > 0) break;
    RowReader reader(text, separator);
    for (std::size_t index = 0; index < kMostRowsAbove; ++index) {
      const std::optional<Row> row = reader.next();
      if (!row || (first_line > 0 && row->line >= first_line)) break;
      if (!recognise(*row)) continue;
      first_line = row->line;
      table.separator_ = separator;
      table.recognised_ = index;
    }
  }
  if (first_line == 0) return std::nullopt;
  RowReader reader(text, table.separator_);
  std::size_t cells = 0;
  while (std::optional<Row> row = reader.next()) {
    cells += row->cells.size();
    if (cells > kMaxTableCells) {
      throw InputError(
          fmt::format("{}: there are more than {} cells; split the table", source, kMaxTableCells));
    }
    for (const std::string& cell : row->cells) {
      if (boost::locale::conv::utf_to_utf<char>(cell) == cell) continue;
      throw InputError(table.place(*row) +
                       ": this is not UTF-8 text; save the table as \"CSV UTF-8\"");
    }
    table.rows_.push_back(std::move(*row));
  }
  if (reader.open_quote_line() > 0) {
    throw InputError(fmt::format("{}, line {}: a double quote is never closed; close or remove it",
                                 source, reader.open_quote_line()));
  }
  table.find_decimal_mark();
  return table;
}

void Table::find_decimal_mark() {
  for (const Row& row : std::span(rows_).subspan(recognised_)) {
    for (const std::string& cell : row.cells) {
      // Only a comma can add to what is known, once a decimal point has been seen.
      if (cell.find(',') == std::string::npos &&
          (has_decimal_point_ || cell.find('.') == std::string::npos)) {
        continue;
      }
      const bool by_point = marked_number(cell, '.').has_value();
      const bool by_comma = marked_number(cell, ',').has_value();
      has_decimal_point_ |= by_point && !by_comma;
      has_decimal_comma_ |= by_comma && !by_point;
    }
  }
}

std::string Table::place(const Row& row) const {
  return fmt::format("{}, line {}", source_, row.line);
}

bool Table::is_missing(const std::string& cell) {
  constexpr std::array kWords{"", "NA", "N/A", "#N/A", "NAN", "NULL", "?", "-", "."};
  return cell.size() <= 4 && std::ranges::count(kWords, reading::to_upper(cell)) > 0;
}

bool Table::is_number(const std::string& cell) {
  return marked_number(cell, '.') || marked_number(cell, ',');
}

std::optional<double> Table::number(const Row& row, std::size_t column,
                                    const std::string& column_name) const {
  const std::string& cell = row.cell(column);
  if (is_missing(cell)) return std::nullopt;
  const std::optional<double> by_point = marked_number(cell, '.');
  const std::optional<double> by_comma = marked_number(cell, ',');
  const auto refuse = [&](const char* why) {
    return InputError(fmt::format("{}, column {}: \"{}\" {}", place(row), column_name, cell, why));
  };
  if (!by_point && !by_comma)
    throw refuse("is not a number; write digits alone, or nothing if it is unknown");
  if (!by_point || !by_comma || by_point == by_comma) return by_point ? by_point : by_comma;
  if (has_decimal_point_ != has_decimal_comma_) return has_decimal_point_ ? by_point : by_comma;
  if (!has_decimal_comma_ && cell.find(',') == std::string::npos) return by_point;
  if (!has_decimal_point_ && separator_ == ';') return by_comma;
  throw refuse("may be a decimal or thousands; use decimal points, and no separator of thousands");
}

std::string tsv_line(const std::vector<std::string>& cells) {
  std::string line;
  for (const std::string& cell : cells) {
    if (&cell != cells.data()) line += '\t';
    std::string safe = fields::replace_unsafe(cell, "\"'#");
    if (safe.find_first_of(" =+-@") == 0 && !plain_number(safe)) line += '_';
    line += safe;
  }
  return line + '\n';
}

}  // namespace stemcrown
