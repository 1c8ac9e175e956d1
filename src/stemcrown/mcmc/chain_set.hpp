#pragma once

#include "stemcrown/mcmc/sampler.hpp"

namespace stemcrown {

/// The chains of a run, spread over threads and processes, and their samples, which every process
/// holds in full.
class ChainSet {
 public:
  ChainSet(const ModelBuilder& build, const SamplerOptions& options, SampleSink& sink);

  const std::vector<Column>& columns() const { return columns_; }
  TraceTable& traces() { return traces_; }
  const TraceTable& traces() const { return traces_; }

  /// Calls `action` on every chain, where it lives.
  void each(const std::function<void(Chain&)>& action);
  /// Runs rounds from + 1 .. to, and samples at multiples of `interval`. `kept` samples also go to
  /// the sink.
  void run(std::int64_t from, std::int64_t to, std::int64_t interval, bool kept);
  /// That of the first chain.
  double round_work() const;
  /// Summed over the chains.
  std::vector<MoveRecord> moves() const;

  /// The samples of warm-up are stored with the chains; kept ones are the sink's to give back.
  Json save(bool kept) const;
  void restore(const Json& saved, bool kept);

 private:
  const SamplerOptions& options_;
  const Cluster& cluster_;
  SampleSink& sink_;
  std::vector<std::unique_ptr<Chain>> chains_;  // Null if of another process.
  std::vector<Column> columns_;                 // Without their functions.
  TraceTable traces_;
};

}  // namespace stemcrown
