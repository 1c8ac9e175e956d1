#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "stemcrown/mcmc/model.hpp"
#include "stemcrown/mcmc/move_mix.hpp"
#include "stemcrown/mcmc/peak_crossing.hpp"
#include "stemcrown/mcmc/tempering.hpp"

namespace stemcrown {

struct MoveRecord {
  std::string name;
  double frequency = 0;
  std::int64_t proposals = 0;
  std::int64_t acceptances = 0;
  double seconds = 0;
};

/// One Markov chain. Time passes in rounds, in which each move runs at its frequency.
class Chain {
 public:
  explicit Chain(std::unique_ptr<Model> model, bool verify = false);

  void run_round();
  /// Ends a window of warm-up: revises the mix of moves, and lets step sizes forget the past.
  void end_window();
  /// From here on nothing adapts. The records start again.
  void end_warm_up();

  /// Whether warm-up begins at a flattened likelihood.
  bool cools() const { return tempering_ != nullptr; }
  /// Does nothing if the model has no such move.
  void start_tempering() {
    if (tempering_ != nullptr) tempering_->start();
  }

  /// These are for the search for peaks, between two windows. The move is null if there is none.
  PeakCrossing* peak_crossing() const { return crossing_; }
  /// A round without that move or tempering, from which the mix learns nothing.
  void run_aside();
  /// Lets the step sizes adapt quickly, to a new place. The next jump_to() takes back all that the
  /// moves have learned since.
  void loosen_tuning();
  /// To variables that State::all() once gave.
  void jump_to(std::span<const double> variables);
  /// Goes to what `write` makes of `variables`. False if that returns false or has zero density;
  /// the chain must then jump before it runs.
  bool try_start(std::span<const double> variables, const std::function<bool(State&, Rng&)>& write);
  /// Gives the move about this share of the work, unless its frequency was set, and returns that.
  double schedule_crossing(double share);
  std::vector<double> survey() { return crossing_->landscape().survey(model_->state); }
  void rehearse_crossing(std::span<double> chances);

  /// Recomputes every cache, so that what follows depends only on what save() gives.
  void recompute() { step_.refresh_all(); }
  Json save() const;
  /// Whether it has the very variables and moves that were saved.
  bool matches(const Json& saved) const;
  /// Goes on exactly where a chain that matches() stood.
  void restore(const Json& saved);
  /// Starts warm-up from the state of a chain whose moves may have been others. Variables and step
  /// sizes are found by name. Throws InputError if a saved variable has no place here.
  void take_over(const Json& saved);

  const Model& model() const { return *model_; }
  const State& state() const { return model_->state; }
  double log_prior() { return step_.total(Factor::Role::kPrior); }
  double log_likelihood() { return step_.total(Factor::Role::kLikelihood); }
  /// The expected cost of a round, in the units of Move::work().
  double round_work() const;
  std::vector<MoveRecord> records() const;

 private:
  struct Count {
    std::int64_t runs = 0;
    Step::Tally tally{};
    // These two are not saved, so that checkpoints do not depend on the clock.
    double timed_runs = 0;
    double timed_seconds = 0;
  };

  void run_move(std::size_t index);
  void restore_tuning();
  void restore_state(const Json& saved);

  std::unique_ptr<Model> model_;
  Step step_;
  std::unique_ptr<MoveMix> mix_;  // Only in warm-up.
  std::vector<double> credit_;
  std::vector<Count> counts_;
  std::vector<std::pair<std::vector<Tuner>, std::vector<double>>>
      tuning_;  // Before it was loosened.
  PeakCrossing* crossing_ = nullptr;
  Tempering* tempering_ = nullptr;
};

}  // namespace stemcrown
