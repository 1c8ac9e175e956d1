#include "stemcrown/traits/least_squares.hpp"

#include <Eigen/Cholesky>

namespace stemcrown::traits {

// Sweeping a symmetric matrix on a column regresses all the others on it.
LeastSquares::LeastSquares(const Whitened& whitened, const std::vector<int>& used) {
  constexpr double kRedundant = 1e-10;
  const int first = whitened.data_columns;
  const auto count = whitened.gram.rows() - first;
  Matrix swept = whitened.gram;
  Vector in_use = Vector::Zero(count);
  for (const int column : used) {
    const int k = first + column;
    const double pivot = swept(k, k);
    if (!(pivot > kRedundant * whitened.gram(k, k))) {
      aliased.push_back(column);
      continue;
    }
    const Vector own = swept.col(k);
    for (int j = 0; j < swept.cols(); ++j) swept.col(j) -= own * (own[j] / pivot);
    swept.col(k) = own / pivot;
    swept.row(k) = own / pivot;
    swept(k, k) = -1 / pivot;
    in_use[column] = 1;
    log_determinant += std::log(pivot);
    ++rank;
  }
  coefficients = in_use.asDiagonal() * swept.bottomLeftCorner(count, first);
  inverse = in_use.asDiagonal() * -swept.bottomRightCorner(count, count) * in_use.asDiagonal();
  residual = swept.topLeftCorner(first, first);
}

double log_determinant(const Matrix& variance) {
  const Eigen::LLT<Matrix> factor(variance);
  const Vector squares = factor.matrixLLT().diagonal().array().square();
  const bool sound = factor.info() == Eigen::Success &&
                     (squares.array() > 1e-12 * variance.diagonal().array()).all();
  return sound ? squares.array().log().sum() : std::nan("");
}

Matrix inverse_of(const Matrix& variance) {
  return variance.ldlt().solve(Matrix(Matrix::Identity(variance.rows(), variance.rows())));
}

bool fits_exactly(const Matrix& residual, const Matrix& squares) {
  return (residual.diagonal().array() < 1e-12 * squares.diagonal().head(residual.rows()).array())
      .any();
}

}  // namespace stemcrown::traits
