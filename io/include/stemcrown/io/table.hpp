#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stemcrown {

/// The most cells in a table.
inline constexpr std::size_t kMaxTableCells = 100'000'000;

/// A table as a spreadsheet saves it or a person types it.
class Table {
 public:
  struct Row {
    int line;
    std::vector<std::string> cells;  ///< Trimmed, and without empty ones at the end.

    /// Empty beyond the last.
    const std::string& cell(std::size_t column) const;
  };
  using Recogniser = std::function<bool(const Row&)>;

  /// The separator is the one of tab, semicolon, comma, bar and spaces that first gives a row that
  /// `recognise` accepts. Nothing if there is none. Empty rows and lines that start with # are left
  /// out.
  static std::optional<Table> parse(std::string_view text, const std::string& source,
                                    const Recogniser& recognise);

  /// Those above the recognised row included.
  const std::vector<Row>& rows() const { return rows_; }
  std::size_t recognised() const { return recognised_; }
  /// "fossils.csv, line 3".
  std::string place(const Row& row) const;

  /// Whether a cell is empty, or says NA or the like.
  static bool is_missing(const std::string& cell);
  static bool is_number(const std::string& cell);
  /// Nothing for a missing value. Decimal commas and grouped thousands are read where the table
  /// leaves no doubt. Throws InputError, naming the line and `column_name`, for anything else.
  std::optional<double> number(const Row& row, std::size_t column,
                               const std::string& column_name) const;

 private:
  void find_decimal_mark();

  std::string source_;
  char separator_ = ',';
  std::vector<Row> rows_;
  std::size_t recognised_ = 0;
  bool has_decimal_point_ = false;
  bool has_decimal_comma_ = false;
};

/// One line of tab-separated values. No cell can split, and no text can be taken for a formula.
std::string tsv_line(const std::vector<std::string>& cells);

}  // namespace stemcrown
