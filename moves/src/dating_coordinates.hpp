#pragma once

#include "rate_scores.hpp"

namespace stemcrown::moves {

/// The state of a dating model as unbounded numbers, chosen so that a change of time scale moves
/// few of them. The *anchors*, which are the root and the calibrated or tied nodes, have their log
/// ages. Any other node has the log odds of its place below its parent, so that it follows them and
/// stays in order. Rates are taken relative to the depth of the tree, and those of branches as
/// RateScores.
///
/// With a free topology or fossils, a node's number does not tell what it is. Only the anchors and
/// the parameters then have coordinates. The other nodes keep their places, the branches their
/// lengths, and the fossils their ages.
class DatingCoordinates {
 public:
  explicit DatingCoordinates(const Model& model);

  /// The mean log age of the internal nodes.
  double log_depth(const State& state) const;

  /// Whether branches have coordinates. If so, set_evidence() comes before the rest.
  bool needs_evidence() const { return dating_.relaxed != nullptr && !is_loose_; }
  void set_evidence(std::span<const double> evidence) {
    evidence_.assign(evidence.begin(), evidence.end());
  }
  std::vector<double> get(const State& state) const;
  void set(State& state, std::span<const double> coordinates) const;
  /// Of the state with respect to the coordinates and to all that is kept. It is not a number if an
  /// anchor has a sampled ancestor, and so cannot move.
  double log_jacobian(const State& state) const;

 private:
  struct Scalar {
    Variable variable;
    double upper;
    bool per_time;
  };
  /// A node that follows the anchors, and the age that it must stay above.
  struct Follower {
    int node;
    double floor;
  };

  /// Parents first.
  std::vector<Follower> followers(const State& state) const;
  /// The coordinates, and after them whatever is only kept.
  std::vector<double> get_all(const State& state) const;
  /// Appends them, and returns their log Jacobian.
  double get_rate_scores(const State& state, std::vector<double>& scores) const;

  DatingModel dating_;
  const TimeTree& dated_;
  const MixedClock* mixed_;
  bool is_loose_;
  std::vector<bool> is_anchor_;
  std::vector<int> anchors_;  // Those with an age of their own.
  std::vector<Scalar> scalars_;
  std::vector<double> evidence_;
};

}  // namespace stemcrown::moves
