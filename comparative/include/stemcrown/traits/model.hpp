#pragma once

#include <Eigen/Core>
#include <span>
#include <string>
#include <vector>

#include "stemcrown/core/pulse.hpp"
#include "stemcrown/core/tree.hpp"

namespace stemcrown::traits {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

/// A tree with durations. Polytomies are branches of length 0, and tips may have any age.
struct Phylogeny {
  /// The tree must outlive this object. `durations` has one entry per node; the root's is unused.
  Phylogeny(const Tree& shape, std::vector<double> durations);

  const Tree* tree;
  std::vector<double> lengths;
  std::vector<double> depths;  ///< From the root.
  double height = 0;
  bool ultrametric = true;  ///< Up to the rounding of a file.
  Pulse pulse;              ///< Every fit and search on this tree calls it at each pass.
};

/// Which regime holds where.
struct Painting {
  struct Segment {
    int regime;
    double share;  ///< Of the branch.
  };

  /// One regime for each whole branch, and for the root; with none given, regime 0 everywhere.
  explicit Painting(std::span<const int> by_node = {},
                    std::vector<std::string> regime_names = {""});

  /// Those of the branch above v, from the parent's end. The root has one.
  std::span<const Segment> along(int v) const {
    return starts.empty() ? segments
                          : std::span(segments).subspan(starts[v], starts[v + 1] - starts[v]);
  }
  int size() const { return static_cast<int>(names.size()); }

  std::vector<std::string> names;
  std::vector<int> starts;
  std::vector<Segment> segments;
};

/// Measured individuals, in the order of their tips. A tip may have any number of them.
struct Data {
  std::vector<int> tips;  ///< By row.
  Matrix values;          ///< A column per trait; NaN where missing.
  Matrix errors{};        ///< Known variances of the values, or empty.
  Matrix predictors{};    ///< A column per coefficient of a regression, or empty.

  /// Only the rows with a value for every trait.
  Data complete() const;
  /// Takes each trait's mean from its values, and returns the means.
  Vector centre();
};

/// The general Gaussian model: each branch maps its parent's state linearly and adds noise. The
/// means are linear in coefficients that come in blocks of one per trait, and are left open here.
struct Model {
  enum class Kind { kBrownian, kOu, kIntegratedOu };
  struct Regime {
    Matrix sigma2;  ///< The variance gained per unit of time.
    Matrix pull{};  ///< A in dX = A (optimum - X) dt + dW. Unused by Brownian motion.
    /// The block of the optimum or, for the other two kinds, of the mean velocity; -1 for zero.
    int target = -1;
  };

  Kind kind = Kind::kBrownian;
  std::vector<Regime> regimes{};
  int root_block = 0;
  int root_velocity_block = -1;
  /// Whether what the pull acts on has its stationary variance at the root.
  bool stationary = false;
  int blocks = 1;     ///< Those of any predictors follow.
  double lambda = 1;  ///< Pagel's, for Brownian motion in one regime.
  Matrix error{};     ///< The variance among the individuals of a tip, or empty.
  std::span<const double> branch_rates{};  ///< Factors on `sigma2`, by node; or empty.

  int traits() const { return static_cast<int>(regimes[0].sigma2.rows()); }
  /// An integrated process has the velocities after the traits.
  int states() const { return kind == Kind::kIntegratedOu ? 2 * traits() : traits(); }
};

}  // namespace stemcrown::traits
