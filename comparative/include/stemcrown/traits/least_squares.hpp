#pragma once

#include "stemcrown/traits/pruning.hpp"

namespace stemcrown::traits {

/// Generalised least squares on some of the design's columns. Coefficients of the others are 0.
struct LeastSquares {
  LeastSquares(const Whitened& whitened, const std::vector<int>& used);

  Matrix coefficients;  ///< A column per data column.
  Matrix inverse;       ///< Of the design's Gram matrix: the coefficients' covariance, unscaled.
  Matrix residual;      ///< Sums of squares and products of the data columns.
  /// Columns that earlier ones make redundant. They are left out too.
  std::vector<int> aliased;
  int rank = 0;
  double log_determinant = 0;  ///< Of the design's Gram matrix.
};

/// Not a number unless the matrix is positive definite by more than rounding.
double log_determinant(const Matrix& variance);
Matrix inverse_of(const Matrix& variance);

/// Whether the residual of some trait is only the rounding of its sum of `squares`.
bool fits_exactly(const Matrix& residual, const Matrix& squares);

}  // namespace stemcrown::traits
