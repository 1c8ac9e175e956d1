#pragma once

#include "hamiltonian/node_scores.hpp"

namespace stemcrown::moves {

/// A relaxed clock's log lengths as scores, given the nodes. Where the data are weak a score keeps
/// the branch's rate near the clock's, and where they are strong it keeps the branch's length. The
/// root's left child scores the joined length instead, and its right child the split.
///
/// The density here is that of the branches' rates given the nodes', times the Jacobian. Scores and
/// lengths are by group, and then by node.
class BranchScores {
 public:
  BranchScores(const DatingModel& dating, const TreeGuide& guide, const NodeScores& nodes);

  int size() const { return static_cast<int>(log_lengths_.size()); }
  bool is_free(int score) const { return score % tree_.node_count() != tree_.root(); }
  std::span<const double> log_lengths() const { return log_lengths_; }

  void find_scores(const State& state, std::span<double> scores) const;
  void place(std::span<const double> scores);
  void write(State& state) const;

  double log_density() const;
  /// Given the forces on the log lengths, replaces them by those on the scores with that density
  /// added, and adds to those on the nodes.
  void pull(std::span<double> forces, const TreePoint& on_nodes) const;

 private:
  /// The clock's law of a log length, and what the evidence makes of it.
  struct Law {
    double mean, variance, give, sd, pull;
    double score = 0;

    double residual() const { return sd * (sd * pull + score); }
  };

  Law law_of(int g, int v) const;
  double root_scale(int g, int v) const;
  double log_root_odds(int g) const;
  void place_root(int g, std::span<const double> scores);
  void pull_root(int g, std::span<double> forces, const TreePoint& on_nodes) const;
  void pull_law(int g, int v, double on_mean, double on_variance, const TreePoint& on_nodes) const;

  const RelaxedClock& clock_;
  const TreeGuide& guide_;
  const NodeScores& nodes_;
  const TreePoint& point_;
  const Tree& tree_;
  double time_scale_;
  int groups_;
  int left_;
  int right_;
  std::vector<double> log_lengths_;
  std::vector<double> splits_;
  std::vector<Law> laws_;
};

}  // namespace stemcrown::moves
