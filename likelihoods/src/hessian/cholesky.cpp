#include "hessian/cholesky.hpp"

#include <Eigen/Cholesky>

#include "stemcrown/likelihoods/vector_math.hpp"

namespace stemcrown {
namespace {

constexpr Eigen::Index kBand = 48;  // Of rows.

}  // namespace

// Forward substitution in the band of rows that starts at `first`: takes off what the rows above it
// account for. Those before `from` are 0.
void Cholesky::eliminate(Eigen::Ref<Eigen::MatrixXd> columns, Eigen::Index from,
                         Eigen::Index first) const {
  const vector_math::Rows band{&upper_(from, first),
                               static_cast<int>(std::min(kBand, upper_.rows() - first)),
                               upper_.rows()};
  for (Eigen::Index j = 0; j < columns.cols(); j += kBand) {
    const auto count = static_cast<int>(std::min(kBand, columns.cols() - j));
    vector_math::add_dot_products({&columns(from, j), count, upper_.rows()}, band,
                                  static_cast<int>(first - from), -1, &columns(first, j),
                                  upper_.rows());
  }
}

// The rest of that substitution, within the band.
void Cholesky::divide(Eigen::Ref<Eigen::MatrixXd> columns, Eigen::Index first) const {
  const Eigen::Index rows = std::min(kBand, upper_.rows() - first);
  upper_.block(first, first, rows, rows)
      .triangularView<Eigen::Upper>()
      .transpose()
      .solveInPlace(columns.middleRows(first, rows));
}

// A band of columns is finished at a time, and stays in the cache while all before it pass by.
Cholesky::Cholesky(Eigen::MatrixXd symmetric) : upper_(std::move(symmetric)) {
  for (Eigen::Index first = 0; first < upper_.rows() && exists_; first += kBand) {
    const Eigen::Index count = std::min(kBand, upper_.rows() - first);
    auto columns = upper_.middleCols(first, count);
    for (Eigen::Index above = 0; above < first; above += kBand) {
      eliminate(columns, 0, above);
      divide(columns, above);
    }
    eliminate(columns, 0, first);
    auto corner = columns.middleRows(first, count);
    const Eigen::LLT<Eigen::MatrixXd> root(corner);
    corner = root.matrixU();
    exists_ = root.info() == Eigen::Success;
  }
}

Eigen::MatrixXd Cholesky::solve(Eigen::MatrixXd right) const {
  upper_.triangularView<Eigen::Upper>().transpose().solveInPlace(right);
  upper_.triangularView<Eigen::Upper>().solveInPlace(right);
  return right;
}

// Each entry is the squared norm of a column of the inverse of the lower factor.
Eigen::VectorXd Cholesky::inverse_diagonal() const {
  const Eigen::Index size = upper_.rows();
  Eigen::VectorXd diagonal(size);
  for (Eigen::Index first = 0; first < size; first += kBand) {
    const Eigen::Index count = std::min(kBand, size - first);
    Eigen::MatrixXd columns = Eigen::MatrixXd::Zero(size, count);
    columns.middleRows(first, count).setIdentity();
    for (Eigen::Index band = first; band < size; band += kBand) {
      eliminate(columns, first, band);
      divide(columns, band);
    }
    diagonal.segment(first, count) = columns.colwise().squaredNorm();
  }
  return diagonal;
}

}  // namespace stemcrown
