#include "stemcrown/moves/common.hpp"
#include "stemcrown/moves/moves.hpp"
#include "stemcrown/priors/mixed_clock.hpp"

namespace stemcrown::moves {
namespace {

class ParameterSteps final : public Move {
 public:
  ParameterSteps(std::vector<const Parameter*> parameters, int parts, double work)
      : Move("parameters", work), parameters_(std::move(parameters)) {
    tuners().assign(parts, {.scale = 0.3});
  }

  void run(Step& step) override {
    auto tuner = tuners().begin();
    for (const Parameter* parameter : parameters_) {
      for (int i = 0; i < parameter->size(); ++i, ++tuner) {
        const double jump = step.jump(*tuner);
        step.learn(*tuner, step.decide(parameter->perturb(step.state(), i, jump, step.rng())));
      }
    }
  }

 private:
  std::vector<const Parameter*> parameters_;
};

}  // namespace

std::unique_ptr<Move> parameters(Model& model) {
  const DatingModel dating(model);
  std::vector<const Parameter*> chosen;
  const auto* mixed = model.find<MixedClock>();
  int count = 0;
  for (const Parameter* parameter : model.find_all<Parameter>()) {
    const bool has_own_move =
        (mixed != nullptr && parameter == &mixed->autocorrelation()) ||
        parameter->owner() == Parameter::Owner::kTreePrior ||
        (dating.relaxed != nullptr &&
         (parameter == &dating.relaxed->rate() || parameter == &dating.relaxed->variance()));
    if (has_own_move || !parameter->can_move()) continue;
    chosen.push_back(parameter);
    count += parameter->size();
  }
  if (chosen.empty()) return nullptr;
  const double each =
      kProposalWork + dating.likelihood_work() / std::max<double>(1, dating.partitions.size());
  return std::make_unique<ParameterSteps>(std::move(chosen), count, count * each);
}

}  // namespace stemcrown::moves
