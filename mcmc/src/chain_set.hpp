#pragma once

#include "stemcrown/mcmc/sampler.hpp"

namespace stemcrown {

/// The chains of a run, spread over threads and processes, and their samples, which every process
/// holds in full.
class ChainSet {
 public:
  ChainSet(const ModelBuilder& build, const SamplerOptions& options, const RunHooks& hooks);

  const std::vector<Column>& columns() const { return columns_; }
  /// The kept samples.
  TraceTable& traces() { return traces_; }
  const TraceTable& traces() const { return traces_; }
  /// Those of warm-up.
  TraceTable& window() { return window_; }
  const TraceTable& window() const { return window_; }

  int count() const { return options_.chains; }
  bool cools() const { return cools_; }
  /// Calls `action` on every chain, where it lives.
  void each(const std::function<void(Chain&)>& action);
  /// The same with the chain's index, and with answers that every process gets.
  std::vector<Json> map(const std::function<Json(int, Chain&)>& action) const;
  /// Runs rounds from + 1 .. to, and samples at multiples of `interval`. `kept` samples also go to
  /// the sink.
  void run(std::int64_t from, std::int64_t to, std::int64_t interval, bool kept);
  /// The moves pool their findings, and each chain revises its mix.
  void end_window();
  /// That of the first chain.
  double round_work() const;
  /// The rounds between pauses for output, progress, limits and checkpoints.
  std::int64_t stride() const;
  /// Summed over the chains.
  std::vector<MoveRecord> moves() const;

  /// The window is stored with the chains. Kept samples are the store's to give back, from a mark.
  Json save() const;
  /// Whether every chain matches() its saved one.
  bool match(const Json& saved) const;
  /// Moves every mark on, to the end of so many samples, if the store still has them all.
  bool move_marks(Json& saved, std::int64_t samples) const;
  /// Unless it is `exact`, the chains take_over() the saved ones, with an empty window.
  void restore(const Json& saved, bool exact);

 private:
  const SamplerOptions& options_;
  const Cluster& cluster_;
  RunHooks hooks_;
  std::vector<std::unique_ptr<Chain>> chains_;  // Null if of another process.
  std::vector<Column> columns_;                 // Without their functions.
  TraceTable traces_;
  TraceTable window_;
  bool cools_ = false;
};

}  // namespace stemcrown
