#pragma once

#include <map>

#include "stemcrown/traits/placements.hpp"

namespace stemcrown::traits {

/// Scores sets of shifts in the optimum of a stationary OU process with one scalar pull, on a tree
/// with level tips. The tips then covary as under Brownian motion on other lengths, and a shift
/// adds a constant to its clade, so one pass over the tree scores a shift on every branch.
class ShiftScores {
 public:
  using Set = std::vector<int>;
  struct Scored {
    double log_likelihood = -std::numeric_limits<double>::infinity();
    Set shifts{};  ///< Nodes of the measured tree, in increasing order.
  };
  /// The best sets that differ from a given one by a single shift.
  struct Neighbours {
    double log_likelihood;       ///< Of the given set.
    std::vector<Scored> larger;  ///< The best first.
    Scored smaller;
    Scored swapped;
  };

  /// `ages` is by node of the tree, and `values` by tip. The tree must outlive this object.
  /// `noise` is the variance of each measurement, over the stationary one.
  ShiftScores(const MeasuredTree& tree, std::span<const double> ages, const Matrix& values,
              double pull, double noise = 0);

  double pull() const { return pull_; }
  double log_likelihood(const Set& shifts);
  /// With the root and the shifts' sizes integrated out, up to a term that is the same for all
  /// pulls.
  double restricted_log_likelihood(const Set& shifts);
  /// The log determinant of the residuals' sums of squares and products.
  double log_residual(const Set& shifts);
  Neighbours neighbours(const Set& shifts, int larger_count);

 private:
  struct Regression;

  Regression regress(const Set& shifts);
  double log_likelihood_of(double log_determinant) const;
  Vector clade_sums(const Vector& at_tips) const;
  const Vector& products_with(int v);

  const MeasuredTree& tree_;
  double pull_;
  double log_determinant_ = 0;
  // By node: the weight of its clade's mean in its parent's; the precision of that mean as a
  // measure of the parent; and the length of its branch.
  std::vector<double> shares_, precisions_, lengths_;
  // With V the tips' correlations, t a clade's indicator and Y the values:
  Vector own_products_;             // t' V^-1 t
  Matrix value_products_;           // t' V^-1 Y
  Matrix squares_;                  // Y' V^-1 Y
  std::map<int, Vector> products_;  // t' V^-1 u, for the clades u that have been asked for.
};

}  // namespace stemcrown::traits
