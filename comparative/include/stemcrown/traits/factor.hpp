#pragma once

#include <memory>
#include <optional>

#include "stemcrown/priors/parameter.hpp"
#include "stemcrown/priors/time_tree.hpp"
#include "stemcrown/traits/model.hpp"

namespace stemcrown {

struct TraitFactorSpec {
  traits::Data data;  ///< Centred.
  std::vector<std::string> names;
  std::vector<std::string> branch_names{};
  std::vector<ParameterSpec> sigma2{};
  std::vector<ParameterSpec> errors{};
  std::optional<ParameterSpec> pull{};
  std::optional<ParameterSpec> spread{};
};

/// The likelihood of continuous traits on a model's TimeTree. It adds its parameters with their
/// priors. The traits' means have a flat prior, and are integrated out.
class TraitLikelihood final : public Factor {
 public:
  TraitLikelihood(Model& model, std::shared_ptr<const TraitFactorSpec> spec);

  /// Of the branches' rates; empty unless they vary.
  Variable scores() const { return scores_; }
  /// The parameters that are per unit of time: each trait's sigma2, and then any pull.
  const std::vector<const Parameter*>& per_time() const { return per_time_; }
  /// Of one evaluation, as a Move counts it.
  double work() const;

  double log_density(const State& state) const override;

 private:
  int size() const { return static_cast<int>(spec_->names.size()); }
  double branch_rate(const State& state, int v) const;
  traits::Matrix correlations(const State& state) const;

  std::shared_ptr<const TraitFactorSpec> spec_;
  const TimeTree& time_tree_;
  traits::Painting painting_;
  std::vector<const Parameter*> per_time_;
  std::vector<const Parameter*> errors_;
  std::vector<const Parameter*> partials_;
  const Parameter* spread_ = nullptr;
  Variable scores_;
};

}  // namespace stemcrown
