#pragma once

#include <cmath>
#include <span>

#include "stemcrown/core/joint_draw.hpp"

namespace stemcrown {

/// What a relaxed clock says of one branch, as a function of the ages at its ends. The log rate is
/// the midpoint of a Brownian motion, plus independent noise; both keep the rate's mean.
struct BranchLaw {
  double noise = 0;     ///< The variance of the noise.
  double brownian = 0;  ///< That of the Brownian motion, per unit of time.
  bool to_tip = false;  ///< The Brownian value at a tip is integrated out.
  /// The Brownian log rates at the two ends, at the current ages.
  double above = 0;
  double below = 0;
  /// They fall by these parts of the rise in their nodes' log ages.
  double tilt_above = 0;
  double tilt_below = 0;

  /// Held as it is, unless the branch has a likelihood of its own.
  double log_length = 0;
  /// That likelihood: events log(length) - sites length. The length then gives way, as far as the
  /// events allow, and what is held is its standardised residual, the score.
  double events = 0;
  double sites = 0;
  double score = 0;

  /// The law under which the log duration is normal.
  static BranchLaw of_log_duration(double mean, double variance) {
    return {.noise = variance, .to_tip = true, .above = variance / 2, .log_length = mean};
  }
  /// Gives it a likelihood, and finds the score of its length at this duration.
  void give_way(double observed_events, double observed_sites, double duration);
  /// The log length that the score implies at other ages.
  double log_length_at(double duration, double parent_shift, double child_shift) const;

  /// Near its peak, the log-likelihood is slope x - events x^2 / 2 in the log length x.
  double slope = 0;
};

/// Sets the log weight of each pair to the sum of the laws' log densities, up to a constant.
void weigh_laws(std::span<const BranchLaw> laws, const AgePairs& pairs, double* log_weights);

/// A branch under a strict clock, whose duration plus `offset` is t: the log-likelihood of a count,
/// events log(t) - pace t, and a normal term in its place, which is 2 sqrt(1 + pace t).
struct CountLaw {
  double events = 0;
  double pace = 0;
  double offset = 0;
  double centre = 0;  ///< Of the normal term.
  double precision = 0;

  double log_likelihood(double duration) const {
    return (events > 0 ? events * std::log(duration + offset) : 0) - pace * (duration + offset);
  }
  double place(double duration) const { return 2 * std::sqrt(1 + pace * (duration + offset)); }
};

/// Sets the log weight of each pair to the sum of those two terms.
void weigh_count(const CountLaw& law, const AgePairs& pairs, double* log_weights);

/// Adds what replaces the density exp(-z) by (1 + dispersion z)^-(1 + 1 / dispersion), where z is
/// `nodes` times the gap between the levels.
void weigh_dispersion(double dispersion, double nodes, const AgePairs& pairs, double* log_weights);

}  // namespace stemcrown
