#pragma once

#include <stemcrown/mcmc/step.hpp>
#include <stemcrown/priors/tree_prior.hpp>

/// Slides each node by a step whose size is learned in warm-up.
class Slide final : public stemcrown::Move {
 public:
  explicit Slide(const stemcrown::TreePrior& prior)
      : Move("slide", /*work in nanoseconds=*/100.0 * prior.tree().tip_count()), prior_(prior) {
    tuners().resize(prior.tree().node_count());  // Checkpoints keep these.
  }

  void run(stemcrown::Step& step) override {
    const stemcrown::Tree& tree = prior_.tree();
    for (int v = tree.tip_count(); v <= tree.root(); ++v) {
      const double jump = step.jump(tuners()[v]);
      step.state().set(prior_.ages(), v, step.state().get(prior_.ages(), v) * std::exp(jump));
      // The chain evaluates every factor that reads the ages, and rolls back if it must.
      step.learn(tuners()[v], step.decide(/*log Hastings ratio=*/jump));
    }
  }

  static std::unique_ptr<Move> make(stemcrown::Model& model) {
    return std::make_unique<Slide>(*model.find<stemcrown::TreePrior>());
  }

 private:
  const stemcrown::TreePrior& prior_;
};
