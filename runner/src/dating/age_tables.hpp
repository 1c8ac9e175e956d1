#pragma once

#include "dating/analysis.hpp"
#include "results/summary_file.hpp"

namespace stemcrown {

/// The name, the taxa and the statistics of an internal node.
Record node_record(const Analysis& analysis, int v, const Summary& summary);

/// `summaries` has one entry per internal node, and `rates` one per node or none.
void write_summary_tree(const ResultFolder& folder, const Analysis& analysis,
                        std::span<const Summary> summaries, std::span<const double> rates);

/// The ages for people: every node of a small tree, and otherwise the root and calibrated nodes.
/// `more` adds columns to a node's row, under `more_header`.
std::string age_table(const Analysis& analysis, Config& config, std::span<const Summary> summaries,
                      const std::string& more_header = {},
                      const std::function<std::string(int)>& more = {});

}  // namespace stemcrown
