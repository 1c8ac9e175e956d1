#pragma once

#include "inputs/tree_input.hpp"
#include "stemcrown/io/table.hpp"

namespace stemcrown {

/// A table whose rows are named after tips, or after any labelled nodes.
class NodeTable {
 public:
  struct Entry {
    int node;
    const Table::Row* row;
  };

  /// `names` has one entry per node that may be named. Without a header, the columns are called
  /// column1, column2 and so on.
  NodeTable(const Settings& path, std::span<const std::string> names, Context& context);

  /// In the order of the nodes, and for one node in that of the file.
  const std::vector<Entry>& entries() const { return entries_; }
  const std::vector<std::string>& unmatched() const { return unmatched_; }
  const std::vector<std::string>& headings() const { return headings_; }
  const Table& table() const { return *table_; }

  /// The column that this text names.
  std::size_t column(const Settings& name) const;
  /// The headings of all columns in which most cells that are not missing hold numbers.
  std::vector<std::string> numeric_columns() const;
  /// NaN if it is missing.
  double number(const Entry& entry, std::size_t column) const;

 private:
  void read_header(std::size_t& first_row);

  std::shared_ptr<const Table> table_;
  std::size_t name_column_ = 0;
  std::vector<std::string> headings_;
  std::vector<Entry> entries_;
  std::vector<std::string> unmatched_;
};

}  // namespace stemcrown
