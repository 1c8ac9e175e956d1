#pragma once

#include "dating/dating_report.hpp"
#include "dating/sampled_prior.hpp"

namespace stemcrown {

std::vector<Option> prior_options();

/// The prior of every internal node and fossil: exact, or sampled where the engine does not apply.
class PriorAges {
 public:
  /// With the distribution functions and densities at the config's `prior.cdf_ages`. Any
  /// `page` is made once the tree to show is known, and is offered each density.
  PriorAges(const Analysis& analysis, Config& config, int threads, Listener& listener,
            std::optional<DatingReport>* page = nullptr);

  const ShownTree& shown() const { return sampled_ ? sampled_->shown : own_tree_; }
  /// Null if the prior is exact.
  const Posterior* sampled() const { return sampled_ ? &*sampled_ : nullptr; }
  /// Null if the prior is sampled.
  const AveragedPrior* averaged() const { return averaged_.get(); }
  /// Whether it has the accuracy that was asked for.
  bool is_complete() const { return is_complete_; }
  /// Adds the line of tree number `index`, of `count`. Sampled ones are evenly spaced along the
  /// chains.
  void draw(std::string& out, std::int64_t index, std::int64_t count, Rng& rng) const;

  /// By internal node. They are empty if sampling was stopped before its first sample.
  std::vector<Summary> summaries;
  std::vector<std::vector<double>> cdfs;
  std::vector<std::vector<double>> densities;
  std::vector<FossilSummary> fossils;
  EffectivePriors calibrated;

 private:
  void integrate(const Settings& config, int threads, Listener& listener);
  void sample(Config& config, int threads, Listener& listener);
  void note_fossil(int tip, const AgeDistribution& marginal);
  void note(int v, const AgeDistribution& marginal);

  const Analysis& analysis_;
  std::optional<DatingReport>* page_;
  ShownTree own_tree_;
  std::vector<double> cdf_ages_;
  std::vector<int> nodes_;
  std::unique_ptr<AveragedPrior> averaged_;
  std::optional<Posterior> sampled_;
  bool is_complete_ = true;
};

}  // namespace stemcrown
