#include "stemcrown/mcmc/sampler.hpp"

#include <fmt/format.h>

#include <chrono>

#include "stemcrown/core/error.hpp"
#include "stemcrown/core/numeric.hpp"
#include "stemcrown/core/parallel.hpp"

namespace stemcrown {
namespace {

using Ending = SamplerResult::Ending;

// Warm-up runs in windows of doubling length, each judged on at most this many samples a chain.
constexpr std::int64_t kFirstWindow = 32;
constexpr std::int64_t kWindowSamples = 256;
// It ends with a window in which each chain forgot its start several times over.
constexpr double kWarmEssPerChain = 8;
// If the chains still disagree after so long, sampling will show it better than waiting.
constexpr std::int64_t kLongestWindow = 1 << 16;
// Kept samples per autocorrelation time of the slowest column: thinner would lose information.
constexpr double kSamplesPerEffectiveSample = 3;
constexpr std::int64_t kFirstDiagnosis = 100;
// The numbers held in memory for diagnosis: 8 GB.
constexpr double kMostValues = 1e9;
// The work of one chain between pauses for output, progress and limits.
constexpr double kWorkBetweenPauses = 1e8;

class Sampler {
 public:
  Sampler(const ModelBuilder& build, const SamplerOptions& options, SampleSink& sink)
      : options_(options), sink_(sink), chains_(options.chains) {
    parallel_for(options.chains, options.threads, [&](int index) {
      auto model = std::make_unique<Model>(make_rng(options.seed, index));
      build(*model);
      chains_[index] = std::make_unique<Chain>(std::move(model), options.verify);
    });
    result_.traces = TraceTable(chains_[0]->model().columns, options.chains);
  }

  SamplerResult run() {
    sink_.start(chains_[0]->model().columns);
    warm_up();
    sample();
    if (result_.mixing.empty()) result_.mixing = diagnose_all(result_.traces, options_.threads);
    result_.converged = passes(judge(result_.traces, result_.mixing));
    collect_moves();
    return std::move(result_);
  }

 private:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

  bool passes(const Verdict& verdict) const {
    return verdict.ess >= options_.target_ess && verdict.rhat <= options_.max_rhat;
  }

  void note(const Verdict& verdict) {
    progress_.worst_column = result_.traces.name(verdict.column);
    progress_.worst_ess = verdict.ess;
    progress_.worst_rhat = verdict.rhat;
  }

  void run_rounds(int index, std::int64_t from, std::int64_t to, std::int64_t interval) {
    Chain& chain = *chains_[index];
    const auto& columns = chain.model().columns;
    std::vector<double> row(columns.size());
    for (std::int64_t round = from + 1; round <= to; ++round) {
      chain.run_round();
      if (round % interval != 0) continue;
      for (std::size_t c = 0; c < row.size(); ++c) row[c] = columns[c].value(chain.state());
      result_.traces.add(index, row);
      if (!progress_.warming_up) sink_.sample(index, chain, round - interval, row);
    }
    if (!progress_.warming_up) sink_.flush(index);
  }

  // Runs every chain up to round `end` of this phase. False if a limit stopped it.
  bool advance(std::int64_t end, std::int64_t interval, double deadline) {
    const auto stride =
        static_cast<std::int64_t>(std::max(1.0, kWorkBetweenPauses / chains_[0]->round_work()));
    while (progress_.rounds < end) {
      if (sink_.cancelled() || seconds() > deadline) return false;
      const std::int64_t from = progress_.rounds;
      const std::int64_t to = std::min(end, from + stride);
      parallel_for(options_.chains, options_.threads,
                   [&](int index) { run_rounds(index, from, to, interval); });
      progress_.rounds = to;
      report();
    }
    return true;
  }

  void report() {
    progress_.seconds = seconds();
    if (!progress_.warming_up) {
      progress_.samples = static_cast<std::int64_t>(result_.traces.sample_count());
      const double done = static_cast<double>(progress_.rounds);
      const double left = std::max(0.0, expected_samples_ * result_.thinning - done);
      progress_.seconds_left =
          std::min((progress_.seconds - sampling_start_) * left / done,
                   std::max(0.0, options_.max_seconds.value_or(kInfinity) - progress_.seconds));
    }
    sink_.progress(progress_);
  }

  void warm_up() {
    // Half of a time limit is kept for sampling, so that a limited run still shows something.
    const double deadline = options_.max_seconds.value_or(kInfinity) / 2;
    double autocorrelation_time = 1;
    for (std::int64_t window = kFirstWindow; window <= kLongestWindow; window *= 2) {
      const std::int64_t interval = std::max<std::int64_t>(1, window / kWindowSamples);
      result_.traces.clear();
      if (!advance(progress_.rounds + window, interval, deadline)) break;
      for (auto& chain : chains_) chain->end_window();
      const Verdict verdict = screen(result_.traces, options_.threads);
      note(verdict);
      if (verdict.ess == 0 && window >= kWindowSamples * 16) refuse_if_stuck(verdict.column);
      if (window == kFirstWindow || verdict.ess < kWarmEssPerChain * options_.chains) continue;
      autocorrelation_time = static_cast<double>(window) * options_.chains / verdict.ess;
      break;
    }
    result_.warm_up_rounds = progress_.rounds;
    result_.thinning = options_.thinning.value_or(
        std::max(1, static_cast<int>(autocorrelation_time / kSamplesPerEffectiveSample)));
    expected_samples_ = options_.samples.value_or(options_.target_ess * autocorrelation_time /
                                                  result_.thinning / options_.chains);
    for (auto& chain : chains_) chain->end_warm_up();
  }

  void refuse_if_stuck(int column) const {
    for (const auto& trace : result_.traces.traces(column)) {
      if (std::adjacent_find(trace.begin(), trace.end(), std::not_equal_to()) != trace.end())
        return;
    }
    throw InputError(fmt::format(
        "{} is free but never changed: no move reaches it. Remove mcmc.moves, or fix its value",
        result_.traces.name(column)));
  }

  void sample() {
    result_.traces.clear();
    progress_ = {};
    progress_.warming_up = false;
    sampling_start_ = seconds();
    const auto room = static_cast<std::int64_t>(std::max<double>(
        kFirstDiagnosis, kMostValues / options_.chains / (1 + result_.traces.column_count())));
    const std::int64_t most = std::min<std::int64_t>(room, options_.samples.value_or(room));
    double wanted = std::max<double>(kFirstDiagnosis, expected_samples_ / 2);
    for (;;) {
      const std::int64_t samples = std::min(most, static_cast<std::int64_t>(wanted));
      if (!advance(samples * result_.thinning, result_.thinning,
                   options_.max_seconds.value_or(kInfinity))) {
        result_.ending = sink_.cancelled() ? Ending::kCancelled : Ending::kOutOfTime;
        return;
      }
      if (options_.samples == samples) {
        result_.ending = Ending::kSamplesDone;
        return;
      }
      const double shortfall = diagnose_shortfall();
      if (!result_.mixing.empty()) return;
      if (samples == most) {
        result_.ending = Ending::kOutOfRoom;
        return;
      }
      const double growth = options_.samples ? 4 : std::clamp(1.05 * shortfall, 1.15, 2.0);
      wanted = static_cast<double>(samples) * growth;
      if (!options_.samples) {
        expected_samples_ = std::max(wanted, static_cast<double>(samples) * shortfall);
      }
    }
  }

  // The factor by which the run must still grow. Keeps the diagnostics if it has converged.
  double diagnose_shortfall() {
    Verdict verdict = screen(result_.traces, options_.threads);
    if (passes(verdict) && !options_.samples) {
      std::vector<Mixing> mixing = diagnose_all(result_.traces, options_.threads);
      verdict = judge(result_.traces, mixing);
      if (passes(verdict)) result_.mixing = std::move(mixing);
    }
    note(verdict);
    // Both 1 / ESS and R-hat - 1 fall in inverse proportion to the length of the run.
    return std::max(options_.target_ess / std::max(verdict.ess, 1.0),
                    std::min(verdict.rhat - 1, 1.0) / (options_.max_rhat - 1));
  }

  void collect_moves() {
    for (const auto& chain : chains_) {
      const std::vector<MoveRecord> records = chain->records();
      result_.moves.resize(records.size());
      for (std::size_t m = 0; m < records.size(); ++m) {
        MoveRecord& total = result_.moves[m];
        total.name = records[m].name;
        total.frequency += records[m].frequency / options_.chains;
        total.proposals += records[m].proposals;
        total.acceptances += records[m].acceptances;
        total.seconds += records[m].seconds;
      }
    }
  }

  const SamplerOptions& options_;
  SampleSink& sink_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::vector<std::unique_ptr<Chain>> chains_;
  SamplerResult result_;
  Progress progress_;
  double sampling_start_ = 0;
  double expected_samples_ = 0;
};

}  // namespace

SamplerResult run_sampler(const ModelBuilder& build, const SamplerOptions& options,
                          SampleSink& sink) {
  return Sampler(build, options, sink).run();
}

}  // namespace stemcrown
