#pragma once

#include "stemcrown/moves/common.hpp"

namespace stemcrown::moves {

/// What the data say of one branch's log length x, as the log-likelihood slope x - precision x^2
/// / 2.
struct BranchEvidence {
  double precision = 0;
  double slope = 0;

  struct Count {
    double events;
    double sites;
  };
  /// The count that has the same gradient and curvature at the length where this was measured.
  Count as_count(double log_length) const {
    const double gradient = slope - precision * log_length;
    const double expected = std::max(0.0, precision - gradient / 2);
    return {gradient + expected, expected * std::exp(-log_length)};
  }
  /// The log length that suits that count best, with two more events that favour `guess`.
  double best_log_length(double log_length, double guess) const {
    constexpr double kEventsOfTheGuess = 2;
    const auto [events, sites] = as_count(log_length);
    return std::log((std::max(0.0, events) + kEventsOfTheGuess) /
                    (sites + kEventsOfTheGuess * std::exp(-guess)));
  }
};

/// Two numbers for each group of a relaxed clock and each node, from the likelihood near the
/// state's lengths. Any other clock is one group, with the lengths of the first partition. The
/// root's two children both have those of the branch between them.
std::vector<double> measure_evidence(const DatingModel& dating, State& state);

using Trials = std::array<double, 3>;

/// Under any clock: by node, the change in all the likelihoods if the length of its branch alone
/// were multiplied by each of its factors. The root's two branches are one.
std::vector<Trials> try_factors(const DatingModel& dating, State& state,
                                std::span<const Trials> factors);

inline BranchEvidence evidence_at(std::span<const double> measured, const Tree& tree, int group,
                                  int v) {
  const std::size_t at = 2 * (static_cast<std::size_t>(group) * tree.node_count() + v);
  return {measured[at], measured[at + 1]};
}

}  // namespace stemcrown::moves
