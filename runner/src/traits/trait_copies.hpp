#pragma once

#include "inputs/node_table.hpp"

namespace stemcrown {

/// Takes from `rows`, which are in the order of their tips, those that were copied rather than
/// measured, and warns of them. Two individuals can be alike by chance, so rows go only if the
/// whole table repeats, or if no tip has rows that differ in the `used` columns.
void drop_copied_rows(std::vector<NodeTable::Entry>& rows, const Table& table,
                      const std::vector<std::size_t>& used, std::span<const std::string> tip_names,
                      Context& context);

}  // namespace stemcrown
