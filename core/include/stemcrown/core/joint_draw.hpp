#pragma once

#include <array>
#include <span>
#include <vector>

#include "stemcrown/core/random.hpp"
#include "stemcrown/core/tree.hpp"

namespace stemcrown {

inline constexpr int kAgePoints = 8;

/// The ages that one node may take in a joint draw. One of them is its current age.
struct alignas(64) AgePoints {
  using Row = std::array<double, kAgePoints>;

  Row age;
  Row shift;  ///< The log of the age over the current one.
  Row level;  ///< Any increasing function of age that the branches need; 0 if not set.
  Row log_weight;
};

/// Some pairs of ages for the two ends of a branch. The count is a multiple of kAgePoints.
struct alignas(64) AgePairs {
  using Table = std::array<double, kAgePoints * kAgePoints>;

  Table duration;  ///< Always positive: a pair that is out of order has a stand-in, and is ignored.
  Table parent_shift;
  Table child_shift;
  Table level_gap;  ///< The parent's level less the child's; never negative.
  int count;
};

/// A density of the ages that is a product over the nodes and the branches. Each term may leave out
/// a constant, and may be minus infinity except at the current ages.
class AgeTerms {
 public:
  virtual ~AgeTerms() = default;

  /// Adds to the log weights of an internal node, and may set its levels.
  virtual void weigh_node(int v, AgePoints& points) const = 0;
  /// Sets one log weight for each pair. The array is aligned as the pairs are.
  virtual void weigh_branch(int v, const AgePairs& pairs, double* log_weights) const = 0;
};

/// Where a node's points lie, in log age. Neither number may depend on the current ages.
struct AgeGrid {
  double spacing;  ///< 0 for a fixed age.
  double centre;   ///< Of one of the windows, of kAgePoints spacings each, that tile the axis.
};

/// Draws all the ages of a subtree at once, from their exact conditional distribution.
///
/// A node's points are its current log age plus those multiples of its spacing that lie in its
/// current window. Every outcome would have built the same points, so this is a Gibbs step over
/// kAgePoints^nodes trees, with no error from the grid. It never changes a log age modulo its
/// spacing, so some other move must.
class JointDraw {
 public:
  /// `tree` must outlive it.
  explicit JointDraw(const Tree& tree) : tree_(tree), points_(tree.tip_count() - 1) {}

  /// Redraws the subtree of the internal node `top`, given the age of its parent. `ages` and
  /// `grids` have one entry per node.
  void redraw(int top, std::span<double> ages, std::span<const AgeGrid> grids,
              const AgeTerms& terms, Rng& rng);
  /// The same for the whole tree, except that each age goes to the opposite quantile of its
  /// distribution given its parent. That keeps the distribution too, and is its own inverse.
  void mirror(std::span<double> ages, std::span<const AgeGrid> grids, const AgeTerms& terms,
              Rng& rng);
  /// The log of the new age over the old, for a node that has just been redrawn.
  double shift(int v) const { return points_[v - tree_.tip_count()].shift[0]; }

 private:
  AgePoints& points(int v) { return points_[v - tree_.tip_count()]; }
  void weigh_upwards(int top, std::span<const double> ages, std::span<const AgeGrid> grids,
                     const AgeTerms& terms);

  const Tree& tree_;
  std::vector<AgePoints> points_;
  std::vector<AgePoints> earlier_;  // For mirror(): only the point that each node has left.
};

}  // namespace stemcrown
