#include "traits/trait_copies.hpp"

#include <fmt/format.h>

#include <map>
#include <numeric>

namespace stemcrown {
namespace {

using RowEntry = NodeTable::Entry;

bool rows_agree(const Table& table, const RowEntry& a, const RowEntry& b, std::size_t column) {
  const std::string& one = a.row->cell(column);
  const std::string& other = b.row->cell(column);
  return one == other || (Table::is_missing(one) && Table::is_missing(other)) ||
         (Table::is_number(one) && Table::is_number(other) &&
          table.number(*a.row, column, "") == table.number(*b.row, column, ""));
}

}  // namespace

void drop_copied_rows(std::vector<NodeTable::Entry>& rows, const Table& table,
                      const std::vector<std::size_t>& used, std::span<const std::string> tip_names,
                      Context& context) {
  if (std::ranges::adjacent_find(rows, {}, &RowEntry::node) == rows.end()) return;
  const bool tips_vary =
      std::ranges::adjacent_find(rows, [&](const RowEntry& a, const RowEntry& b) {
        return a.node == b.node && !std::ranges::all_of(used, [&](std::size_t c) {
                 return rows_agree(table, a, b, c);
               });
      }) != rows.end();
  using Key = std::pair<int, std::vector<std::string>>;
  const auto key_of = [&](const RowEntry& entry) {
    return Key(entry.node, tips_vary ? entry.row->cells : std::vector<std::string>());
  };
  std::map<Key, std::vector<int>> lines;
  for (const RowEntry& entry : rows) lines[key_of(entry)].push_back(entry.row->line);
  std::size_t repeats = 0;  // Of the whole table.
  for (const auto& [key, entry] : lines) repeats = std::gcd(repeats, entry.size());

  std::vector<RowEntry> kept;
  std::vector<std::string> dropped;
  std::vector<std::string> doubtful;
  for (const RowEntry& entry : rows) {
    const std::vector<int>& alike = lines[key_of(entry)];
    const bool stays = entry.row->line <= alike[tips_vary ? alike.size() / repeats - 1 : 0];
    if (stays) kept.push_back(entry);
    if (entry.row->line == alike[0]) continue;
    (stays ? doubtful : dropped)
        .push_back(
            fmt::format("{} (lines {} and {})", tip_names[entry.node], alike[0], entry.row->line));
  }
  const auto warn = [&](const std::vector<std::string>& named, const char* verdict) {
    if (named.empty()) return;
    context.warnings.push_back(
        fmt::format("{} of the table's rows {} of earlier ones, and {}: {}", named.size(),
                    named.size() == 1 ? "is a copy" : "are copies", verdict, short_list(named)));
  };
  warn(dropped, "left out as duplicates");
  warn(doubtful, "counted as further individuals; remove any that are duplicates");
  rows = std::move(kept);
}

}  // namespace stemcrown
