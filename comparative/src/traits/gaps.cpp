#include "traits/gaps.hpp"

#include <Eigen/Cholesky>
#include <numeric>
#include <ranges>

#include "stemcrown/traits/least_squares.hpp"

namespace stemcrown::traits {
namespace {

// A quadratic form in some unknowns, or their distribution: a square matrix, and a row for each
// that is linear in the data and the coefficients.
struct GapMessage {
  Matrix square;
  Matrix linear;
};

}  // namespace

Gaps::Gaps(const Phylogeny& phylogeny, const Painting& painting, const Model& single,
           const Data& data)
    : traits_(static_cast<int>(data.values.cols())),
      missing_(static_cast<int>(data.values.array().isNaN().count())) {
  std::vector<bool> has_gap(data.tips.size());
  for (int row = 0; row < data.values.rows(); ++row) has_gap[row] = data.values.row(row).hasNaN();
  const Data whole{
      data.tips, data.values.array().isNaN().select(0, data.values), {}, data.predictors};
  std::vector<Junction> junctions;
  filled_ = whiten_and_trace(phylogeny, painting, single, whole, has_gap, junctions);
  terms_ = static_cast<int>(filled_.gram.rows()) - traits_;
  fronts_.reserve(junctions.size());
  for (const Junction& junction : junctions) add_front(junction, data);
}

void Gaps::add_front(const Junction& junction, const Data& data) {
  Front front{junction.sources};
  // The unknowns of both sides, and their loadings in the equations that meet.
  std::vector<int> traits;
  Matrix entering(junction.kept.cols(), 0);
  for (int side = 0; side < 2; ++side) {
    const int source = junction.sources[side];
    if (source == Junction::kNone) continue;
    const auto before = std::ssize(traits);
    if (source >= 0) {
      const Front& child = fronts_[source];
      traits.insert(traits.end(), child.traits.begin(), child.traits.begin() + child.kept);
    }
    for (int trait = 0; trait < traits_ && source < 0; ++trait) {
      if (std::isnan(data.values(Junction::of_row(source), trait))) traits.push_back(trait);
    }
    const Matrix own =
        source >= 0 ? fronts_[source].loadings : Matrix::Ones(1, std::ssize(traits) - before);
    entering.conservativeResizeLike(Matrix::Zero(entering.rows(), std::ssize(traits)));
    entering.block(side * junction.first_count, before, own.rows(), own.cols()) = own;
    front.places[side].resize(own.cols());
    std::iota(front.places[side].begin(), front.places[side].end(), before);
  }
  Matrix onward = junction.kept * entering;
  Matrix in_contrasts = junction.contrasts * entering;
  // Gauss's elimination within each trait: an equation keeps the unknown that weighs most in it.
  std::vector<std::vector<int>> by_trait(traits_);
  for (int i = 0; i < std::ssize(traits); ++i) by_trait[traits[i]].push_back(i);
  std::vector<int> order;
  for (std::vector<int>& left : by_trait) {
    for (int row = 0; row < onward.rows() && !left.empty(); ++row) {
      const int pivot = std::ranges::max(left, {}, [&](int i) { return std::abs(onward(row, i)); });
      if (onward(row, pivot) == 0) continue;
      std::erase(left, pivot);
      order.push_back(pivot);
      for (const int other : left) {
        const double factor = onward(row, other) / onward(row, pivot);
        onward.col(other) -= factor * onward.col(pivot);
        in_contrasts.col(other) -= factor * in_contrasts.col(pivot);
        front.shears.push_back({pivot, other, factor});
      }
    }
  }
  front.kept = static_cast<int>(order.size());
  front.loadings = onward(Eigen::indexing::all, order);
  for (const std::vector<int>& left : by_trait) order.insert(order.end(), left.begin(), left.end());
  std::vector<int> place(order.size());
  for (int i = 0; i < std::ssize(order); ++i) {
    place[order[i]] = i;
    front.traits.push_back(traits[order[i]]);
  }
  for (std::vector<int>& own : front.places) {
    for (int& i : own) i = place[i];
  }
  for (Front::Shear& shear : front.shears)
    shear = {place[shear.pivot], place[shear.other], shear.factor};
  const Matrix ordered = in_contrasts(Eigen::indexing::all, order);
  const Matrix flipped = ordered.transpose();
  front.overlap = flipped * ordered;
  front.cross = flipped * junction.values;
  fronts_.push_back(std::move(front));
}

// That of the filled table, in the layout of a model with all the traits.
Matrix Gaps::complete_gram(const Matrix& precision) const {
  const Matrix& single = filled_.gram;
  Matrix gram(1 + terms_ * traits_, 1 + terms_ * traits_);
  gram(0, 0) = precision.cwiseProduct(single.topLeftCorner(traits_, traits_)).sum();
  for (int j = 0; j < terms_; ++j) {
    gram.col(0).segment(1 + j * traits_, traits_) =
        precision * Vector(single.col(traits_ + j).head(traits_));
    for (int k = 0; k < terms_; ++k) {
      gram.block(1 + j * traits_, 1 + k * traits_, traits_, traits_) =
          single(traits_ + j, traits_ + k) * precision;
    }
  }
  gram.row(0) = Vector(gram.col(0));
  return gram;
}

Whitened Gaps::whiten(const Matrix& rate) {
  const Matrix precision = inverse_of(rate);
  Whitened whole{complete_gram(precision),
                 filled_.count * log_determinant(rate) + traits_ * filled_.log_determinant,
                 filled_.count * traits_ - missing_};
  const auto columns = whole.gram.rows();
  std::vector<GapMessage> messages(fronts_.size());
  for (std::size_t f = 0; f < fronts_.size() && std::isfinite(whole.log_determinant); ++f) {
    Front& front = fronts_[f];
    const auto size = std::ssize(front.traits);
    Matrix square = Matrix::Zero(size, size);
    Matrix linear = Matrix::Zero(size, columns);
    for (int side = 0; side < 2; ++side) {
      if (front.sources[side] < 0) continue;
      const GapMessage child = std::move(messages[front.sources[side]]);
      square(front.places[side], front.places[side]) = child.square;
      linear(front.places[side], Eigen::indexing::all) = child.linear;
    }
    for (const auto& [pivot, other, factor] : front.shears) {
      square.col(other) -= factor * square.col(pivot);
      square.row(other) -= factor * square.row(pivot);
      linear.row(other) -= factor * linear.row(pivot);
    }
    const Matrix own = precision(front.traits, Eigen::indexing::all);
    square += front.overlap.cwiseProduct(own(Eigen::indexing::all, front.traits));
    linear.col(0) += own.cwiseProduct(front.cross.leftCols(traits_)).rowwise().sum();
    for (int j = 0; j < terms_; ++j)
      linear.middleCols(1 + j * traits_, traits_) +=
          front.cross.col(traits_ + j).asDiagonal() * own;

    const auto kept = front.kept;
    const auto gone = size - kept;
    messages[f] = {square.topLeftCorner(kept, kept), linear.topRows(kept)};
    if (gone == 0) continue;
    const Eigen::LLT<Matrix> factor(square.bottomRightCorner(gone, gone));
    whole.log_determinant += factor.info() == Eigen::Success
                                 ? 2 * factor.matrixLLT().diagonal().array().log().sum()
                                 : std::nan("");
    front.variance = factor.solve(Matrix(Matrix::Identity(gone, gone)));
    const Matrix with_kept = square.topRightCorner(kept, gone);
    const Matrix with_columns = linear.bottomRows(gone).transpose();
    front.on_kept = with_kept.transpose();
    if (kept > 0) factor.solveInPlace(front.on_kept);
    front.on_columns = factor.solve(Matrix(linear.bottomRows(gone)));
    messages[f].square.noalias() -= with_kept * front.on_kept;
    messages[f].linear.noalias() -= with_kept * front.on_columns;
    whole.gram.noalias() -= with_columns * front.on_columns;
  }
  return whole;
}

Matrix Gaps::scatter(const Vector& coefficients, const Matrix& covariance) const {
  // The residuals are the columns times these weights. Here are the weights' second moments.
  Vector weights(1 + coefficients.size());
  weights << 1, -coefficients;
  Matrix moments = weights * weights.transpose();
  if (covariance.size() > 0)
    moments.bottomRightCorner(coefficients.size(), coefficients.size()) += covariance;
  const Matrix& single = filled_.gram;
  Matrix half = single.topLeftCorner(traits_, traits_) / 2;  // The sum is this plus its transpose.
  for (int j = 0; j < terms_; ++j) {
    half += single.col(traits_ + j).head(traits_) *
            weights.segment(1 + j * traits_, traits_).transpose();
    for (int k = 0; k < terms_; ++k) {
      half += single(traits_ + j, traits_ + k) / 2 *
              moments.block(1 + j * traits_, 1 + k * traits_, traits_, traits_);
    }
  }
  // Each message has the unknowns' second moments with each other, and with the weights.
  std::vector<GapMessage> messages(fronts_.size());
  for (const std::size_t f : std::views::iota(0UL, fronts_.size()) | std::views::reverse) {
    const Front& front = fronts_[f];
    const auto size = std::ssize(front.traits);
    const auto kept = front.kept;
    const auto gone = size - kept;
    const GapMessage above = std::move(messages[f]);
    Matrix square(size, size);
    Matrix linear(size, weights.size());
    if (kept > 0) {
      square.topLeftCorner(kept, kept) = above.square;
      linear.topRows(kept) = above.linear;
    }
    if (gone > 0) {
      Matrix with_weights = covariance.size() > 0
                                ? Matrix(front.on_columns * moments)
                                : Matrix(Vector(front.on_columns * weights) * weights.transpose());
      Matrix with_kept = Matrix::Zero(gone, kept);
      if (kept > 0) {
        with_weights.noalias() += front.on_kept * above.linear;
        with_kept.noalias() += front.on_kept * above.square;
        with_kept.noalias() += front.on_columns * above.linear.transpose();
      }
      Matrix among = front.variance;
      among.noalias() += with_kept * front.on_kept.transpose();
      among.noalias() += with_weights * front.on_columns.transpose();
      linear.bottomRows(gone) = -with_weights;
      square.bottomLeftCorner(gone, kept) = -with_kept;
      square.topRightCorner(kept, gone) = -with_kept.transpose();
      square.bottomRightCorner(gone, gone) = among;
    }
    Matrix rows = linear.col(0).asDiagonal() * front.cross.leftCols(traits_);
    for (int j = 0; j < terms_; ++j)
      rows +=
          front.cross.col(traits_ + j).asDiagonal() * linear.middleCols(1 + j * traits_, traits_);
    for (int j = 0; j < size; ++j) {
      rows.col(front.traits[j]) += front.overlap.col(j).cwiseProduct(square.col(j)) / 2;
    }
    for (int i = 0; i < size; ++i) half.col(front.traits[i]) += rows.row(i);

    for (const auto& [pivot, other, factor] : std::views::reverse(front.shears)) {
      square.col(pivot) -= factor * square.col(other);
      square.row(pivot) -= factor * square.row(other);
      linear.row(pivot) -= factor * linear.row(other);
    }
    for (int side = 0; side < 2; ++side) {
      const std::vector<int>& places = front.places[side];
      if (front.sources[side] >= 0)
        messages[front.sources[side]] = {square(places, places),
                                         linear(places, Eigen::indexing::all)};
    }
  }
  return half + Matrix(half.transpose());
}

}  // namespace stemcrown::traits
