#pragma once

#include "stemcrown/priors/tree_prior.hpp"

namespace stemcrown {

/// Loosens the birth-death prior for a tree whose clades diversify at different rates.
///
/// Given the root's age, that prior says that z = m log(F(parent's age) / F(age)) is Exp(1) at each
/// other internal node, independently, where m counts the internal nodes of its subtree. This
/// factor gives z the density (1 + d z)^-(1 + 1/d) instead. The construction must be `joint`.
class Dispersion final : public Factor {
 public:
  /// `amount` is d, above 0.
  Dispersion(Model& model, double amount);

  double amount() const { return amount_; }
  /// The density is zero below it. So heavy a tail would otherwise take the ages of identical
  /// sequences to where doubles can no longer hold their rates apart.
  double least_age() const { return 1e-9 * prior_.calibrated().time_scale(); }

  double log_density(const State& state) const override;
  double refresh(State& state) override;
  std::optional<double> update(State& state) override;

 private:
  double level(const State& state, const Diversification& process, int v) const;
  double term(int v, double level, double level_above) const;
  double refresh_term(State& state, int v) const;

  const TreePrior& prior_;
  double amount_;
  Cache levels_;  // log F
  Cache terms_;
};

}  // namespace stemcrown
