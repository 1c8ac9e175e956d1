#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stemcrown/analysis/results.hpp"
#include "stemcrown/io/output/nexus_trees.hpp"
#include "stemcrown/io/output/trace_log.hpp"
#include "stemcrown/priors/clock.hpp"

namespace stemcrown {

/// Writes each chain's samples to chainN.log and chainN.trees as they come.
class ChainFiles final : public SampleSink {
 public:
  ChainFiles(const Analysis& analysis, const ResultFolder& folder, Listener& listener);

  void start(const std::vector<Column>& columns) override;
  void sample(int index, Chain& chain, std::int64_t round,
              std::span<const double> columns) override;
  void flush(int index) override;
  void progress(const Progress& progress) override { listener_.progress(progress); }
  bool cancelled() override { return listener_.cancelled(); }

  void close();
  /// The posterior mean rate of each branch. Empty without a clock.
  std::vector<double> mean_rates() const;

 private:
  struct Files {
    TraceLog log;
    TreeLog trees;
    std::string rows{};
    std::string lines{};
    const TreePrior* prior = nullptr;
    const Clock* clock = nullptr;
    std::vector<double> row{};
    std::vector<double> rates{};
    std::vector<double> rate_sums{};
    double samples = 0;
  };

  const Analysis& analysis_;
  const ResultFolder& folder_;
  Listener& listener_;
  TreeFormatter formatter_;
  std::vector<Files> chains_;
};

}  // namespace stemcrown
