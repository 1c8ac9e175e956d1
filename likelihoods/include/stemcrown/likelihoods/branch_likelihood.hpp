#pragma once

#include <span>

namespace stemcrown {

/// The log-likelihood of one partition as a function of its branch lengths, in substitutions
/// per site. One object serves one chain.
///
/// Data see the tree as unrooted, so the two branches at the root are one: the length of either
/// child of the root is that of the whole branch between them. The root's own entry is unused.
class BranchLikelihood {
 public:
  virtual ~BranchLikelihood() = default;

  /// Holds `lengths` (one per node) from now on and returns their log-likelihood, which is
  /// minus infinity if the data are impossible. Costs little if nothing has changed.
  virtual double evaluate(std::span<const double> lengths) = 0;
  /// The same number from scratch, with no cache read or disturbed. May be called at any time.
  virtual double recompute(std::span<const double> lengths) const = 0;
  /// Sets the derivative in each length, which is above 0. That of the root's branch goes to its
  /// left child, and the right one gets 0. Call evaluate() before the next sweep.
  virtual void differentiate(std::span<const double> lengths, std::span<double> slopes) = 0;
  /// The same to a few digits, where that is cheaper. It is for guiding proposals, and gives the
  /// same slopes whenever it is given the same lengths.
  virtual void estimate_slopes(std::span<const double> lengths, std::span<double> slopes) {
    differentiate(lengths, slopes);
  }
  /// Drops whatever rounding has made depend on earlier lengths.
  virtual void forget() {}

  /// A sweep starts from the held lengths, calls focus() on every node of Tree::preorder() but
  /// the root, in that order, and ends with finish_sweep(). It may leave out whole subtrees. Any
  /// number of trials may be made at each node.
  virtual void focus(int v) = 0;
  /// The change in log-likelihood if the branch in focus had this length.
  virtual double try_branch(double length) = 0;
  /// The same if that branch and the two below it had these lengths. The node is internal.
  virtual double try_node(double length, double left, double right) = 0;
  /// Holds the lengths of the last trial from now on.
  virtual void accept_trial() = 0;
  virtual void finish_sweep() = 0;

  /// Rough costs in nanoseconds, worked out from the size of the data and never from a clock:
  /// they steer the mix of moves, which a seed must fix.
  struct Work {
    double evaluation;
    double sweep;        ///< With one trial of each kind at each node.
    double derivatives;  ///< By estimate_slopes().
  };
  virtual Work work() const = 0;
};

}  // namespace stemcrown
