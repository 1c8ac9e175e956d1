#pragma once

#include <Eigen/Core>

#include "stemcrown/core/exact_prior.hpp"

namespace stemcrown {

/// The engine's integrals at constant rates, on fixed panels of four Gauss points. That is a
/// hundred times faster than its adaptive curves, but has no control of the error: the caller
/// compares grids. A fixed age is a panel of no width.
class AgeGrid {
 public:
  /// exp(log_scale) times `values`, on the panels from `first` to before `end`. Beyond these, an
  /// integral is 0 on the side where it starts, and exp(log_scale) on the other.
  struct Curve {
    int first = 0;
    int end = 0;
    Eigen::ArrayXd values{};
    double log_scale = 0;
  };
  /// A process on the grid, with the integrals over the calibrated subtrees within some clade.
  struct Pass {
    Epoch rates;
    Eigen::ArrayXd single;      ///< p1
    Eigen::ArrayXd cumulative;  ///< F
    int first_place = 0;
    std::vector<Curve> below{};  ///< By place in the skeleton, from `first_place`.
  };
  /// The last path from the root that was taken under one pass, with the integral above each node.
  /// Neighbouring clades share most of it.
  using Descent = std::vector<std::pair<int, Curve>>;

  /// Edges of panels that suit the calibrations, and the ages that are likely under `typical`.
  static std::vector<double> edges_for(const ExactPrior& typical,
                                       std::span<const double> shift_ages);
  /// Each panel between the `edges` is cut into `parts`. The tree must outlive this object.
  AgeGrid(const CalibratedTree& calibrated, std::span<const double> edges, int parts,
          std::span<const double> shift_ages);

  /// For the subtree of v, which may be the root.
  Pass pass(const Epoch& rates, int v) const;
  /// Of the tree without a shift, from a pass for the root.
  static double log_likelihood(const Pass& whole);

  /// The likelihood of a shift above v is the sum over its ages of a factor from the rest of the
  /// tree, which needs a pass for the root, times one from the clade. An `age` must be one of the
  /// `shift_ages`, and one that the stem can have.
  Curve outside(const Pass& whole, Descent& descent, int v, std::optional<double> age) const;
  Curve inside(const Pass& pass, int v, std::optional<double> age) const;
  static double log_sum(const Curve& outside, const Curve& inside);

 private:
  int panel_from(double age) const;
  int panel_of_point(double age) const;
  const Curve& weight_above(int v) const;
  Curve stem(int v, std::optional<double> age) const;
  Curve node_term(const Pass& pass, int v) const;
  void multiply_by_subtree(Curve& curve, const Pass& pass, int v) const;

  const CalibratedTree& calibrated_;
  std::vector<double> lows_;  // By panel.
  std::vector<double> highs_;
  Eigen::ArrayXd ages_;  // These two are by point.
  Eigen::ArrayXd widths_;
  std::vector<Curve> weights_;     // By place in the skeleton: the calibrations times the widths.
  std::vector<int> first_places_;  // Likewise: the first place in its subtree.
};

}  // namespace stemcrown
