#include "stemcrown/mcmc/sampler.hpp"

#include <fmt/format.h>

#include <chrono>

#include "chain_set.hpp"
#include "peak_search.hpp"
#include "stemcrown/core/numeric.hpp"
#include "stemcrown/core/version.hpp"
#include "stemcrown/mcmc/stored.hpp"

namespace stemcrown {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Peak, centre, spread, departures)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Peaks, landmarks, found)

namespace {

using Ending = SamplerResult::Ending;

// Warm-up runs in windows of doubling length, each judged on at most this many samples a chain.
constexpr std::int64_t kFirstWindow = 32;
constexpr std::int64_t kWindowSamples = 256;
constexpr int kManyColumns = 5000;
constexpr std::int64_t kWindowSamplesIfMany = 64;
// It ends with a window in which each chain forgot its start several times over.
constexpr double kWarmEssPerChain = 8;
// A long run repays a better mix of moves: that window also reaches this share of the target.
constexpr double kWarmShare = 0.04;
// Chains that seldom or never meet in so long a window are in different peaks.
constexpr std::int64_t kWindowForTempering = 2048;
// Tempering makes a round several times as costly, so its windows start this much shorter.
constexpr std::int64_t kCostOfTempering = 4;
constexpr double kStuckEssPerChain = 2.5;
// If the chains still disagree after so long, sampling will show it better than waiting.
constexpr std::int64_t kLongestWindow = 1 << 16;
// Kept samples per autocorrelation time of the slowest column: thinner would lose information.
constexpr double kSamplesPerEffectiveSample = 3;
// Where most columns are much faster, the slowest may only have been late to arrive.
constexpr double kMostSamplesPerEffectiveSample = 8;
constexpr std::int64_t kFirstDiagnosis = 100;
constexpr double kLongWork = 2e9;
// A large run keeps no more samples than this for each effective one that it is to have.
constexpr double kMostSamplesOfTheTarget = 16;
// The numbers held in memory for diagnosis: 8 GB.
constexpr double kMostValues = 1e9;
// A run that would need more windows than this to visit every peak is given up.
constexpr double kMostWindowsForPeaks = 2000;

// Where a run stands. With the chains, it is all that a checkpoint needs.
struct Position {
  bool warming_up = true;
  std::int64_t window = kFirstWindow;
  std::int64_t warm_up_rounds = 0;  // Before this window.
  std::int64_t rounds = 0;          // In this window, or of sampling.
  std::int64_t kept_rounds = 0;     // Of sampling, before the last warm-up.
  std::int64_t stride = 0;          // Rounds between pauses; 0 as a window or sampling begins.
  int thinning = 1;
  double wanted = 0;           // Samples at the next diagnosis.
  std::int64_t published = 0;  // Samples with which the run once finished.
  bool searched = false;       // For peaks.
  bool tempers = false;
  Peaks peaks{};
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Position, warming_up, window, warm_up_rounds,
                                                rounds, kept_rounds, stride, thinning, wanted,
                                                published, searched, tempers, peaks)

class Sampler {
 public:
  Sampler(const ModelBuilder& build, const SamplerOptions& options, const RunHooks& hooks)
      : options_(options), hooks_(hooks), chains_(build, options, hooks) {}

  SamplerResult run() {
    if (hooks_.store != nullptr && hooks_.store->saved() != nullptr) resume(*hooks_.store->saved());
    if (hooks_.sink != nullptr) hooks_.sink->start(chains_.columns());
    if (at_.warming_up) warm_up();
    if (result_.ending != Ending::kCancelled) sample();
    result_.peaks_visited = peak_shortfall() <= 1;
    if (result_.mixing.empty()) derive(chains_.traces());
    result_.traces = std::move(chains_.traces());
    if (result_.mixing.empty()) result_.mixing = diagnose_all(result_.traces, options_.threads);
    result_.warmed_up = !cut_short_;
    result_.peaks = at_.peaks;
    result_.converged =
        result_.warmed_up && result_.peaks_visited && passes(judge(result_.traces, result_.mixing));
    result_.moves = chains_.moves();
    result_.warm_up_rounds = at_.warm_up_rounds;
    result_.thinning = at_.thinning;
    result_.round_work = chains_.round_work();
    return std::move(result_);
  }

 private:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }
  bool is_cancelled() const {
    return options_.cluster->any(hooks_.monitor != nullptr && hooks_.monitor->cancelled());
  }
  bool has_many_columns() const { return std::ssize(chains_.columns()) > kManyColumns; }
  std::int64_t sampling_rounds() const { return at_.warming_up ? at_.kept_rounds : at_.rounds; }
  std::int64_t samples() const { return sampling_rounds() / at_.thinning; }

  // Half of it is kept for sampling, which always gets as far as a first diagnosis.
  bool is_out_of_work() const {
    if (options_.max_work == kInfinity) return false;
    const auto rounds = static_cast<double>(at_.warm_up_rounds + at_.rounds) * options_.chains;
    return (at_.warming_up || samples() >= kFirstDiagnosis) &&
           rounds * chains_.round_work() > options_.max_work / (at_.warming_up ? 2 : 1);
  }

  void derive(TraceTable& table) const {
    if (options_.derive && table.sample_count() > 0) table.set_derived(options_.derive(table));
  }

  bool passes(const Verdict& verdict) const {
    return verdict.ess >= options_.target_ess && verdict.discounted_rhat() <= options_.max_rhat;
  }

  // Of each chain, before the run would have visited every peak.
  double rounds_for_peaks() const {
    if (at_.peaks.found.size() < 2) return 0;
    return at_.peaks.rounds_needed(at_.peaks.shares(chains_.traces())) / options_.chains;
  }
  // The factor by which the run must still grow for that. Samples from before the last warm-up do
  // not count, since their moves may never have crossed.
  double peak_shortfall() const {
    const double rounds = rounds_for_peaks();
    return rounds == 0 ? 0
                       : (rounds + static_cast<double>(at_.kept_rounds)) /
                             static_cast<double>(sampling_rounds());
  }

  void note(const Verdict& verdict, const TraceTable& table) {
    progress_.worst_column = table.name(verdict.column);
    progress_.worst_ess = verdict.ess;
    progress_.worst_rhat = verdict.rhat;
    const bool waits_for_rhat = verdict.ess >= options_.target_ess && !passes(verdict);
    progress_.waiting_for = waits_for_rhat ? "the R-hat of " + table.name(verdict.rhat_column) : "";
  }

  void resume(const Json& checkpoint) {
    at_ = checkpoint.at("position").get<Position>();
    const std::int64_t held = std::max(samples(), at_.published);
    if (options_.samples && *options_.samples < held) {
      throw InputError(fmt::format(
          "the run has {} samples a chain already; mcmc.samples must be at least that", held));
    }
    Json chains = checkpoint.at("chains");
    const bool exact = chains_.match(chains) && checkpoint.at("release") == STEMCROWN_VERSION;
    if (!exact) {
      // Other moves would not repeat the end of the run, so its samples are kept as they are.
      const bool keeps_end = at_.published > samples() && chains_.move_marks(chains, at_.published);
      at_ = {.warm_up_rounds = at_.warm_up_rounds,
             .kept_rounds = keeps_end ? at_.published * at_.thinning : sampling_rounds(),
             .thinning = at_.thinning,
             .wanted = at_.wanted,
             .published = at_.published};
    }
    chains_.restore(chains, exact);
    if (exact) latest_ = checkpoint;  // The run may finish before its next pause.
    expected_samples_ = at_.wanted;
  }

  void take_snapshot() {
    latest_ = {{"release", STEMCROWN_VERSION}, {"position", at_}};
    latest_["chains"] = chains_.save();
  }

  // Pauses come at fixed rounds, whatever the clock or the targets say. Every chain recomputes its
  // caches there, so one that starts from a checkpoint has the very same numbers.
  bool pause(std::int64_t end, double deadline) {
    chains_.each([](Chain& chain) { chain.recompute(); });
    const Cluster& cluster = *options_.cluster;
    const bool cancelled = is_cancelled();
    const bool stops = (cancelled || is_out_of_work() || cluster.any(seconds() > deadline)) &&
                       samples() >= at_.published;
    if (stops && cancelled) result_.ending = Ending::kCancelled;
    if (hooks_.store == nullptr || cut_short_) return !stops;
    const bool writes = stops || cluster.any(hooks_.store->save_is_due());
    const bool may_be_last = !(at_.warming_up && at_.searched) && end - at_.rounds <= at_.stride;
    if (writes || may_be_last) take_snapshot();
    if (writes) hooks_.store->save(latest_);
    return !stops;
  }

  // Runs every chain up to round `end` of this phase. False if a limit stopped it.
  bool advance(std::int64_t end, std::int64_t interval, double deadline) {
    if (at_.stride == 0) at_.stride = chains_.stride();
    while (at_.rounds < end) {
      const bool pauses =
          at_.rounds % at_.stride == 0 || (!at_.warming_up && at_.rounds == at_.kept_rounds);
      if (pauses && !pause(end, deadline)) return false;
      const std::int64_t to = std::min(end, (at_.rounds / at_.stride + 1) * at_.stride);
      chains_.run(at_.rounds, to, interval, !at_.warming_up);
      at_.rounds = to;
      report();
    }
    return true;
  }

  void report() {
    progress_.seconds = seconds();
    progress_.warming_up = at_.warming_up;
    progress_.rounds = at_.rounds + (at_.warming_up ? at_.warm_up_rounds : 0);
    progress_.samples = samples();
    if (!at_.warming_up) {
      const double kept = options_.samples ? *options_.samples : expected_samples_;
      const double expected = kept * at_.thinning;
      const double pace = (progress_.seconds - sampling_start_) / (at_.rounds - first_round_);
      progress_.seconds_left =
          std::max(0.0, std::min(pace * (expected - at_.rounds),
                                 options_.max_seconds.value_or(kInfinity) - progress_.seconds));
    }
    if (hooks_.monitor != nullptr) hooks_.monitor->progress(progress_);
  }

  // False if a limit stopped it. The checkpoint is then from before the window's end.
  bool search(double deadline) {
    const Cluster& cluster = *options_.cluster;
    const std::optional<Peaks> peaks = search_peaks(chains_, at_.window, [&] {
      report();
      if (is_cancelled()) result_.ending = Ending::kCancelled;
      return result_.ending != Ending::kCancelled && !cluster.any(seconds() > deadline);
    });
    cut_short_ = !peaks;
    at_.searched = peaks.has_value();
    at_.peaks = peaks.value_or(Peaks());
    if (!peaks && !latest_.is_null()) hooks_.store->save(latest_);
    return at_.searched;
  }

  struct WindowVerdict {
    Verdict verdict;
    bool settled;  // Whether each chain forgot its start, wherever it may be.
    bool ample;
  };

  WindowVerdict judge_window() {
    TraceTable& window = chains_.window();
    const double enough = std::max(kWarmEssPerChain * options_.chains,
                                   kWarmShare * std::min(options_.target_ess, 1e4));
    // Before the derived columns are there, since a chain may never leave a clade.
    const bool settled =
        screen_within_chains(window, options_.threads).ess >= kWarmEssPerChain * options_.chains;
    derive(window);
    const Verdict verdict =
        (at_.peaks.found.size() > 1 ? screen_within_chains : screen)(window, options_.threads);
    const bool is_cool = !chains_.cools() || at_.window > Tempering::kCoolingRounds;
    return {verdict, is_cool && at_.window > kFirstWindow && settled,
            is_cool && verdict.ess >= enough};
  }

  // A window that has done its job by half or three quarters ends there. Nothing if a limit stopped
  // it.
  std::optional<WindowVerdict> run_window(double deadline) {
    const std::int64_t interval = std::max<std::int64_t>(
        1, at_.window / (has_many_columns() ? kWindowSamplesIfMany : kWindowSamples));
    for (std::int64_t quarters = at_.window > 2 * kFirstWindow ? 2 : 4;; ++quarters) {
      const std::int64_t end = at_.window * quarters / 4;
      if (end < at_.rounds) continue;
      if (!advance(end, interval, deadline)) return std::nullopt;
      const WindowVerdict judged = judge_window();
      if (quarters == 4 || (judged.settled && judged.ample)) return judged;
    }
  }

  // Autocorrelation times, in rounds.
  struct Times {
    double longest = 1;
    double median = 1;
  };

  void start_tempering() {
    if (!chains_.cools() || std::exchange(at_.tempers, true)) return;
    chains_.each([](Chain& chain) { chain.start_tempering(); });
    at_.window /= kCostOfTempering;
  }

  Times run_windows() {
    // Half of a time limit is kept for sampling, so that a limited run still shows something.
    const double deadline = options_.max_seconds.value_or(kInfinity) / (samples() > 0 ? 1 : 2);
    for (; at_.window <= kLongestWindow; at_.window *= 2) {
      const std::optional<WindowVerdict> judged = run_window(deadline);
      const std::int64_t rounds = std::exchange(at_.rounds, 0);
      at_.warm_up_rounds += rounds;
      at_.stride = 0;
      if (!judged) {
        cut_short_ = true;
        break;
      }
      chains_.end_window();
      const Verdict& verdict = judged->verdict;
      note(verdict, chains_.window());
      if (verdict.ess == 0 && at_.window >= kWindowSamples * 16) refuse_if_stuck(verdict.column);
      // Chains in different peaks may never agree without the search, so it does not wait for that.
      const bool searches = !at_.searched && (judged->settled || 2 * at_.window >= kLongestWindow);
      if (searches && !search(deadline)) break;
      chains_.window().clear();
      if (searches && at_.peaks.found.size() > 1) {
        at_.window /= 2;  // The chains have been moved, and need a window of the same length.
      } else if (at_.searched && judged->ample) {
        const double all = static_cast<double>(rounds) * options_.chains;
        return {all / verdict.ess, all / verdict.median_ess};
      }
      if (at_.window >= kWindowForTempering && verdict.ess < kStuckEssPerChain * options_.chains)
        start_tempering();
    }
    return {};
  }

  void warm_up() {
    const Times times = run_windows();
    at_.warming_up = false;
    at_.rounds = at_.kept_rounds;
    if (at_.kept_rounds == 0) {
      const double spacing =
          std::clamp(times.median, times.longest / kMostSamplesPerEffectiveSample,
                     times.longest / kSamplesPerEffectiveSample);
      at_.thinning = options_.thinning.value_or(std::max(1, static_cast<int>(spacing)));
    }
    expected_samples_ = options_.target_ess * times.longest / at_.thinning / options_.chains;
    chains_.window().clear();
    chains_.each([](Chain& chain) { chain.end_warm_up(); });
    // A short run is not diagnosed early, which would be much of its cost. A long one is, so that
    // its progress can be shown.
    constexpr double kWorkBeforeDiagnosis = 3e8;
    const double soon = kWorkBeforeDiagnosis / chains_.round_work() / at_.thinning;
    at_.wanted = std::max<double>(std::max(kFirstDiagnosis, samples()),
                                  std::min(soon, expected_samples_ / 2));
    progress_ = {};
  }

  void refuse_if_stuck(int column) const {
    if (chains_.window().is_derived(column)) return;
    for (const auto& trace : chains_.window().traces(column)) {
      if (std::adjacent_find(trace.begin(), trace.end(), std::not_equal_to()) != trace.end())
        return;
    }
    throw InputError(fmt::format(
        "{} is free but never changed: no move reaches it. Remove mcmc.moves, or fix its value",
        chains_.traces().name(column)));
  }

  void sample() {
    sampling_start_ = seconds();
    first_round_ = at_.rounds;
    result_.ending = sample_until_done();
    if (cut_short_ && result_.ending != Ending::kCancelled) result_.ending = Ending::kOutOfTime;
    if (latest_.is_null() || result_.ending == Ending::kCancelled ||
        result_.ending == Ending::kOutOfTime) {
      return;
    }
    // An extension starts from the last pause, and so repeats the end of this run exactly.
    latest_["position"]["published"] = samples();
    hooks_.store->save(latest_);
  }

  Ending sample_until_done() {
    const std::int64_t room = std::max(kFirstDiagnosis, samples_in(kMostValues));
    const std::int64_t most =
        options_.samples ? std::min<std::int64_t>(room, *options_.samples) : room;
    for (;;) {
      std::int64_t goal = std::min({most, static_cast<std::int64_t>(at_.wanted), when_to_halve()});
      // With a lower target than before, the run ends where it did.
      if (!options_.samples && samples() < at_.published) goal = std::min(goal, at_.published);
      if (!advance(goal * at_.thinning, at_.thinning, options_.max_seconds.value_or(kInfinity))) {
        return result_.ending == Ending::kCancelled ? Ending::kCancelled : Ending::kOutOfTime;
      }
      if (options_.samples == goal) return Ending::kSamplesDone;
      const double shortfall = diagnose_shortfall();
      if (!result_.mixing.empty()) return Ending::kConverged;
      if (is_stranded()) return Ending::kStranded;
      if (goal == most) return Ending::kOutOfRoom;
      // One stray value can make the shortfall look large, so a long run looks again sooner.
      const bool is_long = static_cast<double>(at_.rounds) * chains_.round_work() > kLongWork;
      const double growth =
          options_.samples ? 4 : std::clamp(1.05 * shortfall, 1.15, is_long ? 1.3 : 2.0);
      at_.wanted = std::max(static_cast<double>(goal + 1), static_cast<double>(goal) * growth);
      expected_samples_ = std::max(at_.wanted, static_cast<double>(goal) * shortfall);
      if (goal == when_to_halve()) halve();
    }
  }

  // Of each chain.
  std::int64_t samples_in(double values) const {
    return static_cast<std::int64_t>(values / options_.chains / (1 + chains_.traces().row_size()));
  }

  // Samples that the user asked for by number, or has had as a finished run, all stay.
  std::int64_t when_to_halve() const {
    if (options_.samples || options_.thinning || at_.published > 0 || at_.kept_rounds > 0 ||
        cut_short_)
      return std::numeric_limits<std::int64_t>::max();
    const double ample = kMostSamplesOfTheTarget * options_.target_ess / options_.chains;
    return std::max({2 * kFirstDiagnosis, samples(), samples_in(options_.many_values),
                     static_cast<std::int64_t>(ample)});
  }

  // The slowest column loses next to nothing by it, and the others have samples to spare.
  void halve() {
    chains_.traces().halve();
    if (hooks_.sink != nullptr) hooks_.sink->halve(samples());
    at_.thinning *= 2;
    at_.wanted = std::max(at_.wanted / 2, static_cast<double>(samples() + 1));
    expected_samples_ /= 2;
    chains_.each([](Chain& chain) { chain.recompute(); });
    if (hooks_.store == nullptr) return;
    take_snapshot();
    hooks_.store->save(latest_);
  }

  // The factor by which the run must still grow. Keeps the diagnostics if it has converged.
  double diagnose_shortfall() {
    derive(chains_.traces());
    Verdict verdict = screen(chains_.traces(), options_.threads);
    const double for_peaks = peak_shortfall();
    if (passes(verdict) && for_peaks <= 1 && !options_.samples) {
      std::vector<Mixing> mixing = diagnose_all(chains_.traces(), options_.threads);
      verdict = judge(chains_.traces(), mixing);
      if (passes(verdict) && samples() >= at_.published) result_.mixing = std::move(mixing);
    }
    note(verdict, chains_.traces());
    if (passes(verdict) && for_peaks > 1) progress_.waiting_for = "visits to every peak";
    // Both 1 / ESS and R-hat - 1 fall in inverse proportion to the length of the run.
    return std::max({options_.target_ess / std::max(verdict.ess, 1.0),
                     std::min(verdict.discounted_rhat() - 1, 1.0) / (options_.max_rhat - 1),
                     std::min(for_peaks, kMostWindowsForPeaks)});
  }

  // Whether each chain knows its own peak well, and no run of any sensible length would join them.
  bool is_stranded() const {
    return !options_.samples &&
           rounds_for_peaks() > kMostWindowsForPeaks * static_cast<double>(at_.window) &&
           screen_within_chains(chains_.traces(), options_.threads).ess >= options_.target_ess;
  }

  const SamplerOptions& options_;
  RunHooks hooks_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  ChainSet chains_;
  Position at_;
  Json latest_;
  // Whether a limit ended warm-up. Samples then give only a first look: the checkpoint stays where
  // it was, so that a resumed run finishes warm-up and replaces them.
  bool cut_short_ = false;
  SamplerResult result_;
  Progress progress_;
  double sampling_start_ = 0;
  std::int64_t first_round_ = 0;
  double expected_samples_ = 0;
};

}  // namespace

SamplerResult run_sampler(const ModelBuilder& build, const SamplerOptions& options,
                          const RunHooks& hooks) {
  return Sampler(build, options, hooks).run();
}

}  // namespace stemcrown
