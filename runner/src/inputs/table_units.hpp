#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stemcrown/io/table.hpp"

namespace stemcrown {

/// A heading such as "Min age (Ma)" or "min_ka".
struct Heading {
  explicit Heading(const std::string& text);

  std::string plain;      ///< "minage": in lower case, and only letters and digits.
  std::string qualifier;  ///< "Ma": what is in brackets, or a unit at the end.
};

/// Reads the numbers of a table of calibrations in the config's unit of time. A number's own unit
/// is named in its cell, or else in its row's column "unit", its heading or the table's title.
class TableUnits {
 public:
  /// `keys` has the key of each column, and `text` is the whole file. Throws InputError if a
  /// heading says more than a unit.
  TableUnits(const Table& table, const std::string& text, const std::vector<std::string>& keys,
             std::string time_unit);

  /// Per column. Nothing for a cell that is empty, or not in a column of numbers.
  std::vector<std::optional<double>> numbers(const Table::Row& row);
  /// Says what was converted; empty if nothing was.
  std::string note(const std::string& source) const;

 private:
  void check_heading(std::size_t column) const;
  /// How many of the config's units one of these is.
  double factor(const std::string& unit, const std::string& place);

  const Table& table_;
  const Table::Row& header_;
  const std::vector<std::string>& keys_;
  std::string time_unit_;
  std::string title_unit_;
  std::string first_unit_;  ///< Stands in for a time_unit that is not given.
  std::vector<std::string> heading_units_;
  std::vector<std::string> converted_;
};

}  // namespace stemcrown
