#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "stemcrown/mcmc/chain.hpp"
#include "stemcrown/mcmc/cluster.hpp"
#include "stemcrown/mcmc/trace_table.hpp"

namespace stemcrown {

struct SamplerOptions {
  int chains = 4;
  double target_ess = 200;
  double max_rhat = 1.01;
  /// If set, exactly this many samples are kept per chain, converged or not.
  std::optional<int> samples{};
  std::optional<double> max_seconds{};
  /// A limit like that, which a seed fixes: on the work of all chains, as Move::work() counts it.
  double max_work = std::numeric_limits<double>::infinity();
  /// Rounds between kept samples. By default warm-up decides, and a run that turns out to be both
  /// large and slow doubles it.
  std::optional<int> thinning{};
  /// A run is large once it holds this many numbers.
  double many_values = 5e6;
  /// Further columns that must converge, from the sketches of at least one sample.
  std::function<std::vector<DerivedColumn>(const TraceTable&)> derive{};
  std::uint64_t seed = 1;
  int threads = 1;
  bool verify = false;
  std::shared_ptr<const Cluster> cluster = std::make_shared<Cluster>();
};

struct Progress {
  bool warming_up = true;
  std::int64_t rounds = 0;  ///< Per chain, in this phase.
  std::int64_t samples = 0;
  double seconds = 0;
  std::string worst_column;  ///< Empty until the first diagnosis.
  double worst_ess = 0;
  double worst_rhat = 0;
  std::string waiting_for;  ///< If not for the worst ESS: such as "the R-hat of rate".
  std::optional<double> seconds_left;
};

/// Receives a run's kept samples. Calls for different chains may come from different threads.
class SampleSink {
 public:
  virtual ~SampleSink() = default;
  /// Every chain has a valid start. The columns have their names, but no functions.
  virtual void start(const std::vector<Column>& /*columns*/) {}
  /// A chain's samples are numbered from 0.
  virtual void sample(int index, Chain& chain, std::int64_t number, std::int64_t round,
                      std::span<const double> columns) = 0;
  /// The chain pauses: a good moment to write.
  virtual void flush(int /*index*/) {}
  /// Of each chain's `samples` so far, only the first of each whole pair is still kept, and they
  /// are numbered anew. A checkpoint follows at once.
  virtual void halve(std::int64_t /*samples*/) {}
};

/// Watches a run, and may stop it.
class RunMonitor {
 public:
  virtual ~RunMonitor() = default;
  virtual void progress(const Progress& /*progress*/) {}
  /// Asked a few times a second.
  virtual bool cancelled() { return false; }
};

/// Keeps what a run needs to be resumed. A mark says how far a chain's output has come.
class RunStore {
 public:
  virtual ~RunStore() = default;
  /// What an earlier process saved last; null if nothing.
  virtual const Json* saved() = 0;
  virtual bool save_is_due() = 0;
  virtual void save(const Json& state) = 0;

  virtual Json mark(int index) = 0;
  /// The mark at the end of so many samples, from an earlier one. Null if some are missing.
  virtual Json mark_after(int index, const Json& mark, std::int64_t samples) = 0;
  /// The chain's samples up to a mark, row after row, with any sketches. It must change nothing.
  virtual std::vector<double> read_back(int index, const Json& mark,
                                        const std::vector<Column>& columns) = 0;
  /// Cuts the chain's output back to a mark, before SampleSink::start().
  virtual void rewind(int index, const Json& mark) = 0;
};

/// Any may be null.
struct RunHooks {
  SampleSink* sink = nullptr;
  RunMonitor* monitor = nullptr;
  RunStore* store = nullptr;
};

struct SamplerResult {
  /// kStranded: the chains cannot cross between peaks, so running on would not help.
  enum class Ending { kConverged, kSamplesDone, kOutOfTime, kOutOfRoom, kCancelled, kStranded };

  Ending ending = Ending::kConverged;
  bool converged = false;
  TraceTable traces;
  std::vector<Mixing> mixing;     ///< By column.
  std::vector<MoveRecord> moves;  ///< Summed over the chains, after warm-up.
  Peaks peaks;
  /// Whether the run was long enough to visit each of those, if it has weight.
  bool peaks_visited = true;
  bool warmed_up = true;
  std::int64_t warm_up_rounds = 0;
  int thinning = 1;
  double round_work = 0;  ///< Of one chain, in the units of Move::work().
};

/// Adds the variables, factors and moves of one chain, at a valid starting state.
using ModelBuilder = std::function<void(Model&)>;

/// Warms up the chains, freezes their tuning and samples until the options say to stop. The
/// result depends on the seed, but not on the threads or, unless time runs out, on the clock.
/// From a checkpoint of the same model and seed, it gives the result of an unbroken run. From one
/// of another release or of other moves, it keeps the state and the samples and warms up afresh.
SamplerResult run_sampler(const ModelBuilder& build, const SamplerOptions& options,
                          const RunHooks& hooks = {});

}  // namespace stemcrown
