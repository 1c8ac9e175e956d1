#pragma once

#include <cstdint>
#include <stdexcept>
#include <vector>

#include "stemcrown/mcmc/model.hpp"

namespace stemcrown {

/// With verification on: a cached or claimed density differs from its recomputation.
class VerificationError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

/// The chain as a move sees it. It evaluates the factors, decides, and owns rollback.
class Step {
 public:
  struct Tally {
    std::int64_t proposals = 0;
    std::int64_t acceptances = 0;
  };

  /// Throws InputError if the model's starting state has zero density.
  Step(Model& model, bool verify);

  State& state() { return model_.state; }
  Rng& rng() { return model_.rng; }
  bool warming_up() const { return warming_up_; }

  /// A symmetric random step of about the tuner's scale. It avoids tiny steps, which doubles the
  /// efficiency of a normal one.
  double jump(const Tuner& tuner) {
    const double u = draw_uniform(rng()) - 0.5;
    return tuner.scale * (2 * u + (u < 0 ? -0.5 : 0.5));
  }

  /// Accepts the writes to the state, or rolls them back. `log_hastings` is log q(old | new) -
  /// log q(new | old), Jacobian included; `covered_change` is the change in the covered factors.
  bool decide(double log_hastings, double covered_change = 0) {
    return accept_or_reject(log_hastings + covered_change, covered_change);
  }
  /// For a proposal drawn from the covered factors' own conditional distribution, which then
  /// cancel. `log_ratio` is whatever is left of the ratio.
  bool decide_exact(double log_ratio = 0) { return accept_or_reject(log_ratio, std::nullopt); }
  /// Weeds out most proposals whose log acceptance ratio is guessed to be hopeless. For the others,
  /// it returns what must be added to the Hastings ratio, so that no error is left (Christen and
  /// Fox 2005). The guess must be the opposite of that for the way back.
  std::optional<double> screen(double guess);
  /// As decide(), with a screen() between the priors and the likelihoods, of whose change this is a
  /// guess.
  bool decide_in_stages(double log_hastings, double guess);
  /// Rolls back a proposal that cannot be accepted. Returns false.
  bool reject();
  /// The log of the ratio on which decide() would accept the writes, which are rolled back.
  double probe(double log_hastings);
  /// In warm-up, records the outcome and adapts the scale. Returns `accepted`.
  bool learn(Tuner& tuner, bool accepted) const {
    if (warming_up_) adapt(tuner, accepted);
    return accepted;
  }
  /// The same for a proposal that should nearly always succeed, from the chance that it had.
  void learn(Tuner& tuner, double chance, double target) const;

  /// Brings the caches of a covered factor up to date, before the first proposal of a run.
  void refresh(const Factor& factor);

  /// Between these two, decide() may be given an approximation of the covered change, provided
  /// that the proposals together are reversible. end_block() is given the exact total, and
  /// keeps or undoes them all, so that the approximation leaves no error.
  void begin_block();
  bool end_block(double covered_change);

  /// The rest is for the chain.
  Tally run(Move& move);
  void end_warm_up() { warming_up_ = false; }
  /// Makes the factors current and covers none, for proposals that come from no move.
  void uncover_all();
  /// The sum of the factors that have this role.
  double total(Factor::Role role);
  /// Recomputes every factor, so that what follows depends on the variables alone.
  void refresh_all();
  /// The same, for a state that may have zero density. If so it returns false, and is unfinished.
  bool try_refresh_all();

 private:
  struct Entry {
    Factor* factor;
    double value = 0;
    double proposed = 0;
    bool stale = true;
    bool covered = false;
    bool kept = false;
    bool listed = false;
  };

  static void adapt(Tuner& tuner, bool accepted);
  bool accept_or_reject(double log_ratio, std::optional<double> covered_change);
  void list_affected();
  double evaluate(std::span<Entry* const> entries);
  double evaluate_affected();
  bool settle(double log_ratio, std::optional<double> covered_change);
  void refresh(Entry& entry);
  void verify(std::optional<double> covered_change);

  Model& model_;
  bool verify_;
  bool warming_up_ = true;
  std::vector<Entry> entries_;                // Priors before likelihoods.
  std::vector<std::vector<Entry*>> readers_;  // By variable, in the order of the entries.
  std::vector<Entry*> affected_;
  int affected_by_ = -1;  // The variable whose readers affected_ holds, if just one.
  const Move* move_ = nullptr;
  Tally tally_;
  double covered_total_ = 0;

  bool in_block_ = false;
  double block_claim_ = 0;
  Tally before_block_;
  std::vector<double> block_start_;
};

}  // namespace stemcrown
