#pragma once

#include "stemcrown/traits/model.hpp"

namespace stemcrown::traits {

/// All that generalised least squares needs. With V the covariance of the data and Z the data
/// followed by a column for each coefficient, `gram` is Z' V^-1 Z.
struct Whitened {
  Matrix gram;
  double log_determinant = 0;  ///< Of V. Not finite if V is singular.
  int count = 0;               ///< The size of V.
  int data_columns = 1;

  /// The log density of a single data column at these coefficients.
  double log_likelihood(const Vector& coefficients) const;
};

/// What the data below a node say of its state x: data - design * coefficients = view * x + noise.
/// `columns` holds the data and then the design.
struct Evidence {
  Matrix view;
  Matrix noise;
  Matrix columns;
};

/// One pass from the tips to the root. If the model has one trait and the data have several, each
/// is a data column of its own, and no row may be partly missing. `evidence`, if given, receives
/// that of every node.
Whitened whiten(const Phylogeny& phylogeny, const Painting& painting, const Model& model,
                const Data& data, std::vector<Evidence>* evidence = nullptr);

/// Where a caller keeps what each internal node knows of its subtree, as stored_size() numbers.
struct SubtreeStore {
  std::function<std::span<const double>(int)> load;
  std::function<void(int, std::span<const double>)> save;
};

int stored_size(const Model& model, const Data& data);

/// whiten() after a change to the branches just below some internal `nodes`. They are in increasing
/// order, and include all their ancestors. No other branch is read, and no other node is visited.
Whitened whiten_again(const Phylogeny& phylogeny, const Painting& painting, const Model& model,
                      const Data& data, std::span<const int> nodes, const SubtreeStore& store);

/// A step of that pass under a model of one trait, where two sets of equations meet. Each is linear
/// in the data of the rows below it.
struct Junction {
  static constexpr int kNone = -1;
  /// Where a set comes from: an earlier junction, or a row, which is numbered after this rule.
  static int of_row(int row) { return -2 - row; }

  std::array<int, 2> sources;  ///< kNone for a set with no traced row below it.
  int first_count;             ///< The equations of the first set.
  /// From the equations of both sets to those that go on, and to contrasts with a variance of 1.
  Matrix kept{};
  Matrix contrasts{};
  Matrix values{};  ///< Of those contrasts: the data columns and then the design.
};

/// whiten() for a model of one trait, which also lists every junction above the `traced` rows,
/// children first.
Whitened whiten_and_trace(const Phylogeny& phylogeny, const Painting& painting, const Model& model,
                          const Data& data, const std::vector<bool>& traced,
                          std::vector<Junction>& junctions);

}  // namespace stemcrown::traits
