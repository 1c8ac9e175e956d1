#pragma once

#include <span>
#include <string>
#include <vector>

#include "stemcrown/mcmc/factor.hpp"

namespace stemcrown {

class Step;

/// What a move learns in warm-up about one kind of proposal. Only Step changes it, and only then.
struct Tuner {
  double scale = 1;       ///< The size of a step.
  double acceptance = 1;  ///< The recent share of proposals accepted.
  double count = 0;
  /// How often the outcome has differed from the one before. Only then does adaptation slow down,
  /// so a scale that is far off is put right quickly.
  double reversals = 0;
  bool last_accepted = false;
};

/// A transition that leaves the posterior unchanged: any number of proposals, each written to
/// the state and then handed to Step::decide().
class Move {
 public:
  /// `work` is the rough cost of one run() in nanoseconds. It is worked out from sizes and never
  /// measured, because it steers the mix of moves, which a seed must fix.
  Move(std::string name, double work) : name_(std::move(name)), work_(work) {}
  Move(const Move&) = delete;
  Move& operator=(const Move&) = delete;
  virtual ~Move() = default;

  virtual void run(Step& step) = 0;

  const std::string& name() const { return name_; }
  virtual double work() const { return work_; }
  /// Warm-up weighs moves by their jumps, which do not show all that a move is good for. So each
  /// keeps this share of the work.
  virtual double least_share() const { return 0.025; }
  /// Whether it now moves nearly everything, and all together. Moves that have a part beside such a
  /// leader then keep to it, since their jumps would mostly be back and forth.
  virtual bool leads() const { return false; }
  /// Multiplies its part beside a leader, if it has found work that the leader does badly.
  virtual double need() const { return 1; }
  /// At the end of each window of warm-up, every chain's move gets the findings() of them all, in
  /// the order of the chains, and may keep what it likes in its memory.
  virtual std::vector<double> findings() const { return {}; }
  virtual void pool(std::span<const std::vector<double>> /*findings*/) {}
  const std::vector<const Factor*>& covered() const { return covered_; }
  const std::vector<const Factor*>& kept() const { return kept_; }
  std::vector<Tuner>& tuners() { return tuners_; }
  const std::vector<Tuner>& tuners() const { return tuners_; }
  /// Anything else that the move learns. It may change only while Step::warming_up(). Checkpoints
  /// keep this and the tuners, so no other member may carry anything from one run() to the next.
  std::vector<double>& memory() { return memory_; }
  const std::vector<double>& memory() const { return memory_; }

 protected:
  /// The move gives this factor's change itself, or draws from it so that it cancels. The chain
  /// evaluates all other factors. A covered factor's caches may be out of date, unless the move
  /// calls Step::refresh() on it.
  void covers(const Factor& factor) { covered_.push_back(&factor); }
  /// The move leaves this factor's value as it is, although it writes to variables that the factor
  /// reads. `--verify` checks that.
  void keeps(const Factor& factor) { kept_.push_back(&factor); }

 private:
  std::string name_;
  double work_;
  std::vector<const Factor*> covered_;
  std::vector<const Factor*> kept_;
  std::vector<Tuner> tuners_;
  std::vector<double> memory_;
};

}  // namespace stemcrown
