#include "stemcrown/mcmc/ladder.hpp"

#include <chrono>

#include "leg.hpp"
#include "stemcrown/core/numeric.hpp"
#include "stemcrown/mcmc/stored.hpp"

namespace stemcrown {
namespace {

using Ending = SamplerResult::Ending;

using Legs = std::vector<Leg>;  // By path.

int rung_count(const Legs& legs) {
  std::size_t count = 0;
  for (const Leg& leg : legs) count += leg.rungs().size();
  return static_cast<int>(count);
}

LadderResult::Estimate estimate_from(const Legs& legs) {
  double log_ratio = 0;
  double variance = 0;
  for (const Leg& leg : legs) {
    log_ratio += leg.log_ratio();
    for (std::size_t k = 0; k < leg.rungs().size(); ++k) variance += leg.variance(k);
  }
  return {log_ratio, std::sqrt(variance)};
}

double work_of(const Rung& rung) { return rung.rounds() * rung.batches.back().round_work; }

Json save_legs(const Legs& legs) {
  Json saved = Json::array();
  for (const Leg& leg : legs) {
    Json& rungs = saved.emplace_back(Json::array());
    for (const Rung& rung : leg.rungs()) rungs.push_back(rung.save());
  }
  return saved;
}

// Short *pilot* runs place the rungs. Their samples have chosen the powers and their own lengths,
// which biases them, so the estimate comes from further runs.
class Ladder final : public RunMonitor {
 public:
  Ladder(const std::vector<Path>& paths, double target_error, const SamplerOptions& options,
         const LadderHooks& hooks)
      : paths_(paths),
        target_(target_error),
        options_(options),
        hooks_(hooks),
        pilots_(paths.size()),
        legs_(paths.size()) {
    if (hooks.saved == nullptr) return;
    load(hooks.saved->at("pilots"), pilots_);
    load(hooks.saved->at("runs"), legs_);
  }

  LadderResult climb() {
    Ending ending = Ending::kConverged;
    while (ending == Ending::kConverged && !is_precise()) {
      const std::optional<Task> task = has_gap() ? new_rung() : further_run();
      ending = task ? perform(*task) : Ending::kStranded;
      if (hooks_.save && options_.cluster->any(hooks_.save_is_due())) save();
    }
    if (hooks_.save) save();
    if (has_gap()) return {ending};
    return {ending, estimate_from(best()), rung_count(pilots_)};
  }

  bool cancelled() override { return hooks_.cancelled && hooks_.cancelled(); }
  void progress(const Progress& progress) override {
    const double part = progress.warming_up ? 0 : static_cast<double>(progress.rounds);
    if (hooks_.count)
      hooks_.count(counted_, std::llround(done_ + done_per_round_ * part), std::llround(all_));
  }

 private:
  struct Task {
    std::size_t leg;
    double power;
    std::optional<int> samples{};  // A pilot runs until the chains agree.
    int thinning = 1;
  };

  bool has_gap() const {
    return std::ranges::any_of(pilots_, [](const Leg& leg) { return leg.gap().has_value(); });
  }
  bool has_every_rung() const { return !has_gap() && rung_count(legs_) == rung_count(pilots_); }
  bool is_precise() const { return has_every_rung() && estimate_from(legs_).error <= target_; }
  const Legs& best() const { return has_every_rung() ? legs_ : pilots_; }

  // Nothing if that would not help.
  std::optional<Task> new_rung() {
    std::optional<Task> task;
    counted_ = "steps from the posterior to the prior";
    done_ = all_ = rung_count(pilots_);
    done_per_round_ = 0;
    for (std::size_t leg = 0; leg < pilots_.size(); ++leg) {
      const std::optional<Leg::Gap> gap = pilots_[leg].gap();
      if (!gap) continue;
      if (gap->is_hopeless) return std::nullopt;
      if (!task) task = Task{leg, gap->power};
      all_ += gap->rungs_left;
    }
    return task;
  }

  // A rung's variance is s / n after n rounds of work w each. For the least work in all, n is in
  // proportion to sqrt(s / w). The rung that is the farthest behind that comes first.
  Task further_run() {
    constexpr double kMargin = 0.85;  // On the variance, so that one pass is usually enough.
    const Legs& known = best();
    double total = 0;
    double spent = 0;
    double farthest = -1;
    std::size_t leg = 0;
    std::size_t place = 0;
    for (std::size_t i = 0; i < known.size(); ++i) {
      for (std::size_t k = 0; k < known[i].rungs().size(); ++k) {
        const double work = work_of(known[i].rungs()[k]);
        const bool has_run = k < legs_[i].rungs().size();
        const double lag = has_run ? std::sqrt(known[i].variance(k) / work) : kInfinity;
        total += std::sqrt(known[i].variance(k) * work);
        spent += has_run ? work_of(legs_[i].rungs()[k]) : 0;
        if (lag > farthest) std::tie(farthest, leg, place) = std::tuple(lag, i, k);
      }
    }
    const Rung& rung = known[leg].rungs()[place];
    const double per_variance = total / (kMargin * square(target_));
    const double growth = per_variance * std::sqrt(known[leg].variance(place) / work_of(rung));
    double needed = per_variance * total;
    for (const Leg& pilots : pilots_) {
      for (const Rung& pilot : pilots.rungs()) needed += work_of(pilot);
    }
    counted_ = "thousandths of the marginal likelihood's samples";
    all_ = 1000;
    done_ = all_ * std::min(0.99, spent / needed);
    done_per_round_ = all_ * options_.chains * rung.batches.back().round_work / needed;
    return task_for(leg, place, (has_every_rung() ? growth - 1 : growth) * rung.rounds());
  }

  // A run is at least as long as the pilot, in which the chains came to agree, and long enough to
  // measure its own error. Beyond that, it fits in memory and is no great loss if interrupted.
  Task task_for(std::size_t leg, std::size_t place, double rounds) const {
    constexpr double kSamplesPerEffectiveSample = 3;
    constexpr double kFewestEffectiveSamples = 150;
    constexpr double kMostSamples = 20'000;
    constexpr double kMostWork = 3e10;
    constexpr double kWorthAWarmUp = 10;
    const Rung& pilot = pilots_[leg].rungs()[place];
    const double time = best()[leg].autocorrelation_time(place);
    const double thinning = std::max(1.0, std::floor(time / kSamplesPerEffectiveSample));
    const double least = std::max(pilot.rounds(), kFewestEffectiveSamples * time);
    const double most = std::min(kMostSamples * thinning, kMostWork / pilot.batches[0].round_work);
    rounds = std::clamp(rounds, least, std::max(kWorthAWarmUp * least, most));
    return {leg, pilot.power, std::max(50, static_cast<int>(rounds / thinning / options_.chains)),
            static_cast<int>(thinning)};
  }

  Ending perform(const Task& task) {
    SamplerOptions options = options_;
    options.target_ess = 40;
    options.max_rhat = 1.1;
    options.samples = task.samples;
    options.thinning = task.thinning;
    options.seed = make_rng(options_.seed, kFirstStream + batch_count_)();
    if (options.max_seconds)
      *options.max_seconds -= std::chrono::duration<double>(Clock::now() - start_).count();
    // Under a vague prior U has a long tail, which the tests of convergence must not see.
    const auto build = [&](Model& model) {
      const auto squeezed = [measure = paths_[task.leg](model, task.power)](const State& state) {
        return std::asinh(std::max(kLeast, measure(state)));
      };
      model.columns.push_back({kColumn, squeezed, false, true});
    };
    const SamplerResult run = run_sampler(build, options, {.monitor = this});
    if (run.ending != Ending::kConverged && run.ending != Ending::kSamplesDone) return run.ending;
    Rung::Batch batch{task.thinning, run.round_work, {}};
    for (const auto trace :
         run.traces.traces(run.traces.find(std::array{std::string(kColumn)})[0])) {
      for (double& u : batch.values.emplace_back(trace.begin(), trace.end())) u = std::sinh(u);
    }
    (task.samples ? legs_ : pilots_)[task.leg].add(task.power, std::move(batch));
    ++batch_count_;
    return Ending::kConverged;
  }

  void load(const Json& saved, Legs& legs) {
    expect_same_model(saved.size() == legs.size());
    for (std::size_t leg = 0; leg < legs.size(); ++leg) {
      for (const Json& entry : saved[leg]) {
        Rung rung = Rung::load(entry);
        batch_count_ += rung.batches.size();
        for (Rung::Batch& batch : rung.batches) legs[leg].add(rung.power, std::move(batch));
      }
    }
  }

  void save() const { hooks_.save({{"pilots", save_legs(pilots_)}, {"runs", save_legs(legs_)}}); }

  using Clock = std::chrono::steady_clock;
  static constexpr const char* kColumn = "the flattened part of the likelihood";
  static constexpr double kLeast = -1e100;
  static constexpr std::uint64_t kFirstStream = 1U << 20U;  // Beyond those of any chains.

  const std::vector<Path>& paths_;
  double target_;
  const SamplerOptions& options_;
  const LadderHooks& hooks_;
  Clock::time_point start_ = Clock::now();
  Legs pilots_;
  Legs legs_;
  std::uint64_t batch_count_ = 0;
  std::string counted_;
  double done_ = 0;
  double all_ = 0;
  double done_per_round_ = 0;
};

}  // namespace

LadderResult climb_ladder(const std::vector<Path>& paths, double target_error,
                          const SamplerOptions& options, const LadderHooks& hooks) {
  return Ladder(paths, target_error, options, hooks).climb();
}

}  // namespace stemcrown
