#pragma once

// Checks that a move leaves a model's distribution unchanged. It knows no particular model, move
// or test framework, so it serves for plugins too.
//
// Many independent chains start from an exact draw of the model, with any data simulated from that
// draw. The draw is then also an exact draw of the posterior, and must stay one under the move.

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <numeric>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "stemcrown/core/numeric.hpp"
#include "stemcrown/mcmc/registry.hpp"
#include "stemcrown/mcmc/step.hpp"

namespace stemcrown::test {

/// Adds the factors, and sets the variables to an exact draw, using the model's generator.
using ExactStart = std::function<void(Model&)>;

/// A function of a column, and its true mean.
struct KnownMean {
  std::string column;
  double mean;
  std::function<double(double)> of = [](double value) { return value; };
};

/// The first two moments of a column's distribution function, which is uniform if it is right.
inline std::vector<KnownMean> known_distribution(const std::string& column,
                                                 const std::function<double(double)>& cdf) {
  return {{column, 0.5, cdf}, {column, 1.0 / 12, [cdf](double x) { return square(cdf(x) - 0.5); }}};
}

struct MoveCheckOptions {
  int chains = 1000;
  /// Further chains, which only tune the moves.
  int tuning_chains = 40;
  /// A move runs as often as this much Move::work() pays for, and more if it is seldom accepted,
  /// but from 1 to 30 times.
  double work = 30'000;
  /// In standard errors. A right move fails a comparison about once in a million times.
  double limit = 5;
  std::uint64_t seed = 1;
};

struct MoveReport {
  bool applies = false;
  double moved = 0;  ///< The share of the chains in which a variable changed.
  double worst = 0;  ///< The greatest departure, in standard errors.
  std::vector<std::string> faults{};

  /// Takes in one comparison, whose score is in standard errors.
  void note(const std::string& what, double score, double limit) {
    worst = std::max(worst, std::abs(score));
    if (std::abs(score) < limit) return;
    faults.push_back(what + " is off by " + std::to_string(score) + " standard errors");
  }
};

/// The sum of terms of mean zero, in standard errors. It is scaled by the terms themselves, which
/// keeps its tails light even if theirs are heavy or most of them are zero.
class Departure {
 public:
  void add(double term) {
    sum_ += term;
    squares_ += term * term;
  }
  double score() const { return squares_ == 0 ? 0 : sum_ / std::sqrt(squares_); }

 private:
  double sum_ = 0;
  double squares_ = 0;
};

namespace move_check {

struct Sample {
  std::string name;
  std::vector<double> before{};
  std::vector<double> after{};
};

inline double difference(double after, double before) {
  constexpr double kRounding = 1e-9;
  return std::abs(after - before) <= kRounding * (1 + std::abs(before)) ? 0 : after - before;
}

// Among linked nodes a place has no meaning of its own, so only the columns can be compared.
inline std::span<const double> compared_variables(const State& state) {
  return state.links().id < 0 ? state.all() : std::span<const double>();
}

// The columns, the variables and the two totals. Only the variables' places have no name.
inline std::vector<double> measure(Model& model, Step& step) {
  std::vector<double> values;
  values.reserve(model.columns.size() + model.state.all().size() + 2);
  for (const Column& column : model.columns) values.push_back(column.value(model.state));
  std::ranges::copy(compared_variables(model.state), std::back_inserter(values));
  values.push_back(step.total(Factor::Role::kPrior));
  values.push_back(step.total(Factor::Role::kLikelihood));
  return values;
}

inline std::vector<Sample> name_samples(const Model& model) {
  std::vector<Sample> samples;
  samples.reserve(model.columns.size() + model.state.all().size() + 2);
  for (const Column& column : model.columns) samples.push_back({column.name});
  for (std::size_t i = 0; i < compared_variables(model.state).size(); ++i) {
    samples.push_back({"number " + std::to_string(i) + " of the state"});
  }
  samples.push_back({"the log prior"});
  samples.push_back({"the log-likelihood"});
  return samples;
}

class Trial {
 public:
  Trial(MoveMaker make, const MoveCheckOptions& options)
      : make_(std::move(make)), options_(options) {}

  // Each chain has a model, and so a move, of its own. They share the tuning.
  void run(Model& model, Step& step, std::span<const double> start,
           const std::vector<double>& before) {
    const std::unique_ptr<Move> move = make_(model);
    if (!move) return;
    if (!std::exchange(report_.applies, true)) {
      tuners_ = move->tuners();
      memory_ = move->memory();
      samples_ = name_samples(model);
    }
    move->tuners() = tuners_;
    move->memory() = memory_;
    if (!std::ranges::equal(start, model.state.all())) {
      model.state.restore(start);
      step.refresh_all();
    }
    // The number of runs must not depend on this chain's own draw or progress.
    if (step.warming_up()) {
      const double wanted = std::max(options_.work / move->work(), tried_ / succeeded_ / 2);
      runs_ = static_cast<int>(std::clamp(wanted, 1.0, 30.0));
      tune(step, *move);
      return;
    }
    if (!std::exchange(has_pooled_, true)) {
      move->pool(std::array{move->findings()});
      memory_ = move->memory();
    }
    for (int i = 0; i < runs_; ++i) step.run(*move);
    record(before, measure(model, step));
  }

  MoveReport judge(const std::vector<KnownMean>& known) {
    if (!report_.applies) return report_;
    for (const Sample& sample : samples_) compare_pairs(sample);
    for (const KnownMean& truth : known) {
      Departure departure;
      for (const double x : sample_of(truth.column).after)
        departure.add(difference(truth.of(x), truth.mean));
      note(truth.column + " against its known distribution", departure);
    }
    return report_;
  }

  const Sample& sample_of(const std::string& column) const {
    const auto sample = std::ranges::find(samples_, column, &Sample::name);
    if (sample == samples_.end()) throw std::invalid_argument("no column " + column);
    return *sample;
  }

 private:
  void tune(Step& step, Move& move) {
    for (int i = 0; i < runs_; ++i) succeeded_ += step.run(move).acceptances > 0 ? 1 : 0;
    tried_ += runs_;
    tuners_ = move.tuners();
    memory_ = move.memory();
    // A move may give up proposals that seldom pay. Those must be right too.
    for (Tuner& tuner : tuners_) tuner.acceptance = 1;
  }

  void record(const std::vector<double>& before, const std::vector<double>& after) {
    bool moved = false;
    for (std::size_t i = 0; i < samples_.size(); ++i) {
      samples_[i].before.push_back(before[i]);
      samples_[i].after.push_back(after[i]);
      moved = moved || difference(after[i], before[i]) != 0;
    }
    if (moved) report_.moved += 1.0 / options_.chains;
  }

  // Both ends of a chain have one distribution, and their difference varies far less than either.
  void compare_pairs(const Sample& sample) {
    const bool in_logs = std::ranges::min(sample.before) > 0 && std::ranges::min(sample.after) > 0;
    const auto scaled = [in_logs](double x) { return in_logs ? std::log(x) : x; };
    const std::size_t count = sample.before.size();
    double centre = 0;
    for (std::size_t i = 0; i < count; ++i) {
      centre += (scaled(sample.before[i]) + scaled(sample.after[i])) / (2.0 * count);
    }
    Departure location;
    Departure spread;
    for (std::size_t i = 0; i < count; ++i) {
      const double before = scaled(sample.before[i]) - centre;
      const double after = scaled(sample.after[i]) - centre;
      location.add(difference(after, before));
      spread.add(difference(std::abs(after), std::abs(before)));
    }
    note("the mean of " + sample.name, location);
    note("the spread of " + sample.name, spread);
  }

  void note(const std::string& what, const Departure& departure) {
    report_.note(what, departure.score(), options_.limit);
  }

  MoveMaker make_;
  MoveCheckOptions options_;
  std::vector<Tuner> tuners_;
  std::vector<double> memory_;
  bool has_pooled_ = false;
  int runs_ = 1;
  double tried_ = 1;  // Runs, in tuning.
  double succeeded_ = 1;
  std::vector<Sample> samples_;
  MoveReport report_;
};

}  // namespace move_check

/// Checks each move alone, from the same draws. Every draw must give a model of the same shape.
inline std::vector<MoveReport> check_moves(const ExactStart& draw,
                                           const std::vector<MoveMaker>& moves,
                                           const std::vector<KnownMean>& known = {},
                                           const MoveCheckOptions& options = {}) {
  std::vector<move_check::Trial> trials;
  trials.reserve(moves.size());
  for (const MoveMaker& make : moves) trials.emplace_back(make, options);
  for (int chain = 0; chain < options.tuning_chains + options.chains; ++chain) {
    Model model(make_rng(options.seed, chain));
    draw(model);
    Step step(model, false);
    if (chain >= options.tuning_chains) step.end_warm_up();
    const std::vector<double> start(model.state.all().begin(), model.state.all().end());
    const std::vector<double> before = move_check::measure(model, step);
    for (move_check::Trial& trial : trials) trial.run(model, step, start, before);
  }
  std::vector<MoveReport> reports;
  reports.reserve(trials.size());
  for (move_check::Trial& trial : trials) reports.push_back(trial.judge(known));
  return reports;
}

}  // namespace stemcrown::test
