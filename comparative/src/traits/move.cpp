#include "stemcrown/traits/move.hpp"

#include "stemcrown/moves/common.hpp"

namespace stemcrown {
namespace {

// Moves each branch's rate, and then all ages against the traits' rates, which would otherwise pin
// them.
class TraitRates final : public Move {
 public:
  TraitRates(const Model& model, const TraitLikelihood& likelihood)
      : Move("trait_rates", likelihood.work() + likelihood.local_work() * likelihood.scores().size),
        dating_(model),
        likelihood_(likelihood) {
    tuners().assign(likelihood.scores().size + 1, {.scale = 0.5});
  }

  void run(Step& step) override {
    State& state = step.state();
    const Variable scores = likelihood_.scores();
    for (int v = 0; v < scores.size; ++v) {
      state.set(scores, v, state.get(scores, v) + step.jump(tuners()[v]));
      step.learn(tuners()[v], step.decide(0));
    }
    const double jump = step.jump(tuners().back());
    double log_hastings = moves::scale_time(dating_, state, jump);
    for (const Parameter* rate : likelihood_.per_time())
      log_hastings += rate->can_move() ? rate->scale(state, -jump) : 0;
    step.learn(tuners().back(), step.decide(log_hastings));
  }

 private:
  moves::DatingModel dating_;
  const TraitLikelihood& likelihood_;
};

}  // namespace

std::unique_ptr<Move> make_trait_move(Model& model) {
  return std::make_unique<TraitRates>(model, *model.find_all<TraitLikelihood>().back());
}

}  // namespace stemcrown
