#pragma once

#include "stemcrown/likelihoods/partition.hpp"
#include "stemcrown/mcmc/step.hpp"
#include "stemcrown/priors/dispersion.hpp"
#include "stemcrown/priors/form_c.hpp"
#include "stemcrown/priors/relaxed_clock.hpp"
#include "stemcrown/priors/tree_prior.hpp"

namespace stemcrown::moves {

/// The cost of a proposal apart from its densities, in the units of Move::work().
inline constexpr double kProposalWork = 60;

/// The factors that the built-in moves know. Any but the tree prior may be absent.
struct DatingModel {
  explicit DatingModel(const Model& model);

  const Tree& tree() const { return prior->tree(); }
  /// Null if the topology is fixed.
  const FreeTopology* free_topology() const { return prior->time_tree().free_topology(); }
  bool has_fossils() const { return prior->time_tree().has_fossils(); }
  /// Of a relaxed clock; otherwise 0.
  int group_count() const { return relaxed == nullptr ? 0 : relaxed->group_count(); }
  /// Whether the likelihood depends on the ages, as under any clock that holds no lengths.
  bool has_strict_data() const { return relaxed == nullptr && !partitions.empty(); }
  /// That to which the likelihoods are raised, as a guide for proposals.
  double power(const State& state) const {
    return partitions.empty() ? 1 : partitions.front()->power(state);
  }
  /// Of evaluating every partition once.
  double likelihood_work() const;
  /// Of a proposal that changes this many ages and no branch length of a relaxed clock.
  double age_work(double nodes) const;

  const TreePrior* prior;
  const Clock* clock;
  const RelaxedClock* relaxed;
  const Dispersion* dispersion;
  const FormC* form_c;
  std::vector<PartitionLikelihood*> partitions;
  /// Whether the tree prior is exact, and is the only factor that reads the ages.
  bool ages_follow_prior;
  /// Whether it is not exact, and nothing reads the ages but its own parts and its dispersion.
  bool ages_follow_sampled_prior;
  /// Whether scaling leaves some ages behind, as it does those of fossils.
  bool has_fixed_ages;
};

struct AgeProposal {
  double age;
  double log_hastings;
};

/// A step in the log odds of the node's place between its neighbours, so that its size suits
/// short and long branches alike.
inline AgeProposal propose_age(const TreePrior& prior, const State& state, int v, double jump) {
  const auto [low, high] = prior.window(state, v);
  const double age = state.get(prior.ages(), v);
  const OddsStep step = step_odds(age - low, high - age, jump);
  const double proposed = low + step.part;
  if (!(proposed > low && proposed < high)) return {age, -kInfinity};
  return {proposed, step.log_jacobian};
}

/// Whether scale_time() is sure to leave every length as it was.
bool scaling_keeps_lengths(const DatingModel& dating);
/// Multiplies every age, divides the clock's estimated rates, and returns the log Jacobian.
double scale_time(const DatingModel& dating, State& state, double log_factor);

/// What goes with a node that jumps.
enum class Tow { kNothing, kItsClade, kAllOfTime };

/// Gives a node or a stem an age from its calibration, or one far from its own, so that it can both
/// enter and leave a sharp peak. Returns the log Hastings ratio.
double jump_calibrated(const DatingModel& dating, State& state, const PeakedNode& calibration,
                       Tow tow, Rng& rng);

}  // namespace stemcrown::moves
