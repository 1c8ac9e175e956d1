#pragma once

#include "experiments/experiment_setting.hpp"
#include "results/summary_file.hpp"

namespace stemcrown {

/// The results of one setting, gathered from the experiment's table.
class SettingSummary {
 public:
  /// Replicates come in order.
  void add(std::int64_t replicate, const Measurement& measurement);

  struct Estimate {
    std::string name;
    double value;
    double error;  ///< The standard error over the replicates.
  };
  /// Areas under ROC curves if there are controls, and otherwise the means of the measures.
  std::vector<Estimate> estimates() const;
  report::Chart chart(const std::string& title) const;

  std::int64_t replicates = 0;
  std::int64_t failed = 0;

 private:
  struct Column {
    std::vector<double> values;
    std::vector<std::string> items;
    std::vector<std::size_t> starts;  // Of each replicate's values.
    std::int64_t last = -1;
  };
  bool has_controls() const;
  std::vector<double> evidence(const std::string& measure, const std::string& item) const;

  std::map<std::string, Column> columns_;  // By measure.
};

}  // namespace stemcrown
