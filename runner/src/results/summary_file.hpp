#pragma once

#include <filesystem>
#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "config/json_text.hpp"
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
  void write(const ResultFolder& folder, const std::vector<std::string>& warnings);

 private:
  Config& config_;
  std::string text_;
};

void add_statistics(Record& record, const Summary& summary);

}  // namespace stemcrown
