#pragma once

#include <memory>
#include <optional>

#include "stemcrown/priors/parameter.hpp"
#include "stemcrown/priors/time_tree.hpp"
#include "stemcrown/traits/pruning.hpp"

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
  /// Of one after a change to a single branch.
  double local_work() const;

  double log_density(const State& state) const override;
  double refresh(State& state) override;
  /// Only the ancestors of the branches that changed are visited again.
  std::optional<double> update(State& state) override;

 private:
  int size() const { return static_cast<int>(spec_->names.size()); }
  double branch_rate(const State& state, int v) const;
  traits::Matrix correlations(const State& state) const;
  traits::Model process(const State& state) const;
  double log_likelihood(const traits::Whitened& whitened) const;
  double revisit(State& state);

  std::shared_ptr<const TraitFactorSpec> spec_;
  const TimeTree& time_tree_;
  traits::Painting painting_;
  std::vector<const Parameter*> per_time_;
  std::vector<const Parameter*> errors_;
  std::vector<const Parameter*> partials_;
  const Parameter* spread_ = nullptr;
  Variable scores_;
  int stored_size_ = 0;
  Cache subtrees_;  // By internal node.
  Cache value_;
  // Room for revisit(): the nodes to visit, and the durations and rates of the branches below them.
  std::vector<int> stale_;
  std::vector<bool> is_stale_;
  traits::Phylogeny phylogeny_;
  std::vector<double> branch_rates_;
};

}  // namespace stemcrown
