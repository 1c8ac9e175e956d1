#pragma once

#include <filesystem>
#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "config/json_text.hpp"
#include "dating/analysis.hpp"
#include "results/result_folder.hpp"
#include "stemcrown/mcmc/diagnostics.hpp"

namespace stemcrown {

/// Keeps its keys in the order in which they were added.
using Record = nlohmann::ordered_json;

/// Builds summary.json with one line per entry of a list, and no document tree for long lists.
class SummaryFile {
 public:
  SummaryFile(const std::string& command, Config& config);

  void add(const std::string& key, const Record& value);
  void add_list(const std::string& key, std::size_t size,
                const std::function<Record(std::size_t)>& entry);
  void write(const ResultFolder& folder);

 private:
  Config& config_;
  std::string text_;
};

void add_statistics(Record& record, const Summary& summary);
/// The name, the taxa and the statistics of an internal node.
Record node_record(const Analysis& analysis, int v, const Summary& summary);

/// `summaries` has one entry per internal node, and `rates` one per node or none.
void write_summary_tree(const ResultFolder& folder, const Analysis& analysis,
                        std::span<const Summary> summaries, std::span<const double> rates);

/// To four figures, or a dash if it is not a number.
std::string table_number(double value);
/// Rows in aligned columns, the first to the left and the others to the right.
std::string text_table(const std::vector<report::Page::Row>& rows);

/// The ages for people: every node of a small tree, and otherwise the root and calibrated nodes.
/// `more` adds columns to a node's row, under `more_header`.
std::string age_table(const Analysis& analysis, Config& config, std::span<const Summary> summaries,
                      const std::string& more_header = {},
                      const std::function<std::string(int)>& more = {});

}  // namespace stemcrown
