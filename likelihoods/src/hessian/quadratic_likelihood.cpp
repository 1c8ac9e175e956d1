#include "stemcrown/likelihoods/hessian/quadratic_likelihood.hpp"

#include <Eigen/Core>

#include "stemcrown/core/root_branch.hpp"
#include "stemcrown/likelihoods/partition.hpp"
#include "stemcrown/likelihoods/sequence/sequence_likelihood.hpp"
#include "stemcrown/likelihoods/vector_math.hpp"

namespace stemcrown {
namespace {

class ApproximatePartition final : public PartitionLikelihood {
 public:
  ApproximatePartition(Model& model, const std::string& name, int index,
                       Approximation approximation)
      : PartitionLikelihood(model, name, index), approximation_(std::move(approximation)) {
    for (const auto& surface : approximation_.surfaces)
      add_piece(std::make_unique<QuadraticLikelihood>(surface));
    if (!approximation_.exact_patterns) return;
    for (auto& piece :
         make_sequence_pieces(approximation_.exact_patterns, approximation_.parameters))
      add_piece(std::move(piece));
  }

  bool has_data(int v) const override { return approximation_.has_data(v); }

 private:
  Approximation approximation_;
};

}  // namespace

QuadraticLikelihood::QuadraticLikelihood(std::shared_ptr<const QuadraticSurface> surface)
    : surface_(std::move(surface)) {}

void QuadraticLikelihood::compute(std::span<const double> lengths, Point& point) const {
  const int size = surface_->size();
  point.lengths.assign(lengths.begin(), lengths.end() - 1);
  surface_->add_up(lengths, point.totals);
  surface_->locate(point.totals, point.offsets, point.steepnesses);
  const std::span<const double> slope = surface_->slope();
  point.gradient.assign(slope.begin(), slope.end());
  vector_math::add_product(surface_->curvature_row(0), point.offsets, point.gradient.data());
  point.value = 0;
  for (int i = 0; i < size; ++i)
    point.value += point.offsets[i] * (point.gradient[i] + slope[i]) / 2;
}

double QuadraticLikelihood::evaluate(std::span<const double> lengths) {
  const auto is_held = [&] {
    return std::ranges::equal(held_.lengths, lengths.first(lengths.size() - 1));
  };
  if (is_held()) return held_.value;
  std::swap(held_, earlier_);
  if (!is_held()) compute(lengths, held_);
  return held_.value;
}

double QuadraticLikelihood::recompute(std::span<const double> lengths) const {
  Point point;
  compute(lengths, point);
  return point.value;
}

void QuadraticLikelihood::differentiate(std::span<const double> lengths, std::span<double> slopes) {
  evaluate(lengths);
  if (held_.steepnesses.empty()) compute(lengths, held_);
  const Tree& tree = surface_->tree();
  for (int v = 0; v < tree.root(); ++v) {
    const int b = repeats_root_branch(tree, v) ? -1 : surface_->branch_of(v);
    slopes[v] = b < 0 ? 0 : held_.gradient[b] * held_.steepnesses[b];
  }
}

double QuadraticLikelihood::trial(std::initializer_list<Edit> edits) {
  edit_count_ = 0;
  change_count_ = 0;
  for (const Edit& edit : edits) {
    edits_[edit_count_++] = edit;
    const int branch = surface_->branch_of(edit.node);
    if (branch < 0) continue;
    int k = 0;
    while (k < change_count_ && changes_[k].branch != branch) ++k;
    if (k == change_count_) changes_[change_count_++] = {branch, held_.totals[branch], 0};
    changes_[k].total = std::max(0.0, changes_[k].total - held_.lengths[edit.node]) + edit.length;
  }
  change_ = 0;
  for (int k = 0; k < change_count_; ++k) {
    BranchChange& change = changes_[k];
    change.step = surface_->offset(change.branch, change.total) - held_.offsets[change.branch];
    const double* row = surface_->curvature_row(change.branch);
    double slope = held_.gradient[change.branch] + row[change.branch] * change.step / 2;
    for (int j = 0; j < k; ++j) slope += row[changes_[j].branch] * changes_[j].step;
    change_ += slope * change.step;
  }
  return change_;
}

double QuadraticLikelihood::try_branch(double length) { return trial({{focus_, length}}); }

double QuadraticLikelihood::try_node(double length, double left, double right) {
  const Tree& tree = surface_->tree();
  return trial({{focus_, length}, {tree.left(focus_), left}, {tree.right(focus_), right}});
}

void QuadraticLikelihood::accept_trial() {
  const Tree& tree = surface_->tree();
  for (const Edit& edit : std::span(edits_).first(edit_count_)) {
    set_joined_length(tree, held_.lengths, edit.node, edit.length);
  }
  const int size = surface_->size();
  for (const BranchChange& change : std::span(changes_).first(change_count_)) {
    held_.totals[change.branch] = change.total;
    held_.offsets[change.branch] += change.step;
    Eigen::VectorXd::Map(held_.gradient.data(), size) +=
        change.step * Eigen::VectorXd::Map(surface_->curvature_row(change.branch), size);
  }
  held_.steepnesses.clear();
  held_.value += change_;
}

BranchLikelihood::Work QuadraticLikelihood::work() const {
  const double size = surface_->size();
  return {50 + size * (15 + 0.1 * size), size * (120 + 0.3 * size), 50 + size * (15 + 0.1 * size)};
}

bool Approximation::has_data(int v) const {
  return (exact_patterns && exact_patterns->has_data(v)) ||
         std::ranges::any_of(surfaces, [v](const auto& surface) { return surface->has_data(v); });
}

void add_approximate_partition(Model& model, const std::string& name, int index,
                               const Approximation& approximation) {
  model.add_factor<ApproximatePartition>(model, name, index, approximation);
}

}  // namespace stemcrown
