#pragma once

#include "kernel/terms.hpp"

namespace stemcrown {

/// A normal approximation of the log ages, given the branch lengths: each branch is a spring on its
/// log duration, and each calibration a spring to the ground. It sizes a kernel's steps in place of
/// a warm-up. It must not depend on the ages or the mean rates, which those steps change.
class Springs {
 public:
  explicit Springs(const DatingKernel::Terms& terms)
      : terms_(terms), nodes_(terms.tree.node_count()) {}

  /// `log_lengths` are by node, in any unit. `precision` is that of each log duration, and
  /// `free_share` the part of it that comes from clocks whose mean rate moves.
  void fit(std::span<const double> log_lengths, double precision, double free_share);

  /// The sd of a log age given the mean rates, and given all other ages as well.
  double sd(int v) const { return std::sqrt(nodes_[v].variance); }
  double local_sd(int v) const { return 1 / std::sqrt(nodes_[v].local_precision); }
  /// How far a log age follows a rise in the log mean rates.
  double response(int v) const { return nodes_[v].response; }
  /// The sd of that rise, with the ages in tow.
  double rise_sd() const { return 1 / std::sqrt(rise_precision_); }

 private:
  struct Node {
    double height;           // In lengths, as the mean distance to its tips.
    double lever;            // That over its branch's length.
    double precision, pull;  // From all that is below, as precision x^2 / 2 - pull x.
    double local_precision;
    double variance;
    double response;
  };

  const DatingKernel::Terms& terms_;
  std::vector<Node> nodes_;
  double rise_precision_ = 0;
};

}  // namespace stemcrown
