#pragma once

#include "stemcrown/traits/pruning.hpp"

namespace stemcrown::traits {

/// The likelihood of a table with missing cells, whose covariance would be a rate matrix times that
/// of a single trait. The cells are unknowns in the contrasts of the whole table, and are
/// integrated out from the tips up. A subtree passes on at most one unknown for each of its
/// equations and of its traits with a gap, so the cost grows with the gaps and not with the table.
class Gaps {
 public:
  /// `single` is a model of one trait, whose covariance the rate matrix multiplies.
  Gaps(const Phylogeny& phylogeny, const Painting& painting, const Model& single, const Data& data);

  /// Of the table with 0 in its gaps, at a rate of 1.
  const Whitened& filled() const { return filled_; }
  /// What whiten() gives for all the traits, under that rate matrix.
  Whitened whiten(const Matrix& rate);
  /// The expected sums of squares and products of the whole table's residual contrasts, after a
  /// call of whiten(). The coefficients have a `covariance` if they are integrated out as well.
  Matrix scatter(const Vector& coefficients, const Matrix& covariance = {}) const;

 private:
  // The unknowns that meet at a junction. A change of variables leaves only the first `kept` in the
  // equations that go on.
  struct Front {
    struct Shear {
      int pivot;  // Its new value is the old one plus `factor` times the other.
      int other;
      double factor;
    };

    std::array<int, 2> sources;
    std::array<std::vector<int>, 2> places{};  // Of each source's unknowns.
    std::vector<int> traits{};
    std::vector<Shear> shears{};
    int kept = 0;
    Matrix loadings{};  // Of the kept ones, in the equations that go on.
    // With W their loadings in the contrasts: W'W, and W' times the contrasts' values.
    Matrix overlap{};
    Matrix cross{};
    // Given the kept ones, the mean of the others is -(on_kept * kept + on_columns * weights).
    Matrix on_kept{};
    Matrix on_columns{};
    Matrix variance{};
  };

  void add_front(const Junction& junction, const Data& data);
  Matrix complete_gram(const Matrix& precision) const;

  int traits_;
  int missing_ = 0;
  Whitened filled_;
  int terms_;  // Columns of the design, for one trait.
  std::vector<Front> fronts_;
};

}  // namespace stemcrown::traits
