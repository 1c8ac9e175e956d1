#pragma once

#include <ranges>

#include "stemcrown/priors/mixed_clock.hpp"

namespace stemcrown::moves {

/// The nodes' Brownian log rates under a mixed clock, given what is known of each branch's log
/// rate. They are normal, so one pass up integrates them out and one pass down draws them.
class BrownianTree {
 public:
  struct Sighting {
    double log_rate;
    double variance;  ///< 0 if it is known exactly, and infinite if not at all.
  };
  /// The log density of the sightings, if the log of the mean rate rose by x.
  struct Fit {
    double constant = 0;
    double slope = 0;
    double precision = 0;

    double at(double x) const { return constant + x * (slope - precision * x / 2); }
    double best() const { return slope / precision; }
    /// The fit once it has risen so.
    Fit after(double x) const { return {at(x), slope - precision * x, precision}; }
  };

  explicit BrownianTree(const MixedClock& clock)
      : clock_(clock), nodes_(clock.tree().node_count()) {}

  /// One sighting per node. The constant is meaningful only if all have a finite variance.
  Fit integrate(const State& state, int group, std::span<const Sighting> sightings);

  /// After integrate(). `visit` gets each internal node below the root, and the mean and the sd of
  /// its log rate given its ancestors', and returns that log rate. Gives them all, by node.
  template <typename Visit>
  std::vector<double> descend(const Visit& visit) const {
    const Tree& tree = clock_.tree();
    std::vector<double> log_rates(tree.node_count());
    for (const int v : std::views::reverse(tree.internal_nodes()) | std::views::drop(1)) {
      const Node& node = nodes_[v];
      const double give = 1 / (1 + node.precision * node.variance);
      const double mean = node.follows * log_rates[tree.parent(v)] + node.offset;
      log_rates[v] =
          visit(v, (mean + node.slope * node.variance) * give, std::sqrt(node.variance * give));
    }
    return log_rates;
  }

 private:
  struct Node {
    // Given its parent's x and its own branch's sighting, it has the mean follows x + offset.
    double follows, offset, variance;
    // Its subtree's sightings have the log density slope x - precision x^2 / 2.
    double slope, precision;
  };

  const MixedClock& clock_;
  std::vector<Node> nodes_;
};

/// A mixed clock without its nodes' rates, for moves that cover it. They must end with redraw().
class IntegratedRates {
 public:
  explicit IntegratedRates(const MixedClock& clock)
      : clock_(clock), nodes_(clock), sightings_(clock.group_count()) {}

  /// Takes the branches' rates from the state. The others work with those last read.
  void read(const State& state);
  /// Of the branches' rates in one group, or in all, up to a constant.
  BrownianTree::Fit fit(const State& state, int group) {
    return nodes_.integrate(state, group, sightings_[group]);
  }
  double log_density(const State& state);
  void redraw(State& state, Rng& rng);

 private:
  const MixedClock& clock_;
  BrownianTree nodes_;
  std::vector<std::vector<BrownianTree::Sighting>> sightings_;  // By group.
};

}  // namespace stemcrown::moves
