#include <fmt/format.h>

#include "stemcrown/core/error.hpp"
#include "stemcrown/mcmc/ladder.hpp"

namespace stemcrown {
namespace {

class RaisedFactor final : public Factor {
 public:
  RaisedFactor(std::unique_ptr<Factor> base, double power)
      : Factor(base->name(), base->role()), base_(std::move(base)), power_(power) {
    for (const Variable input : base_->inputs()) reads(input);
  }

  double log_density(const State& state) const override {
    return raised(base_->log_density(state));
  }
  double refresh(State& state) override { return raised(base_->refresh(state)); }
  std::optional<double> update(State& state) override {
    // At the power 0 the chain may be where the density is zero, from which no change is known.
    const std::optional<double> change = power_ == 0 ? std::nullopt : base_->update(state);
    return change ? std::optional(raised(*change)) : std::nullopt;
  }
  void forget() override { base_->forget(); }

 private:
  double raised(double log_density) const { return power_ == 0 ? 0 : power_ * log_density; }

  std::unique_ptr<Factor> base_;
  double power_;
};

}  // namespace

void raise_factor(Model& model, const Factor& factor, double power) {
  for (const Model::ScheduledMove& scheduled : model.moves) {
    if (std::ranges::count(scheduled.move->covered(), &factor) == 0) continue;
    throw InputError(fmt::format(
        "the move {} accounts for {} itself, so that cannot be flattened for a marginal "
        "likelihood; remove the move, or mcmc.marginal_likelihood",
        scheduled.move->name(), factor.name()));
  }
  auto& held = *std::ranges::find(model.factors, &factor, &std::unique_ptr<Factor>::get);
  held = std::make_unique<RaisedFactor>(std::move(held), power);
}

}  // namespace stemcrown
