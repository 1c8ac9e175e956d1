#include "stemcrown/traits/family.hpp"

#include <Eigen/Cholesky>

namespace stemcrown::traits {
namespace {

// A scale that is logarithmic for large values, yet reaches 0, where fits often end.
constexpr double kKnee = 0.05;
double unwarp(double x) { return kKnee * std::sinh(x); }
double warp(double value) { return std::asinh(value / kKnee); }

}  // namespace

FamilyChart::FamilyChart(const Family& family, const Phylogeny& phylogeny, bool separable,
                         const Model::Regime& typical)
    : family_(family),
      phylogeny_(phylogeny),
      separable_(separable),
      traits_(separable ? 1 : static_cast<int>(typical.sigma2.rows())),
      factor_(separable ? Matrix::Ones(1, 1)
                        : Matrix(damping(typical.pull).asDiagonal() *
                                 Matrix(typical.sigma2.llt().matrixL()))),
      units_(factor_.rowwise().norm()) {
  constexpr double kWidestLog = 16;
  lay_out_blocks();
  const double strongest =
      warp(family.kind == Model::Kind::kIntegratedOu ? kStrongestIntegratedPull : kStrongestPull);
  add(pull_count(), family.pull_form == Family::Pull::kFull && traits_ > 1 ? -strongest : 0,
      strongest, 0);
  const int others = family.painting.size() - 1;
  add(family.rates_differ ? others : 0, -kWidestLog, kWidestLog, 0);
  add(family.pulls_differ ? others : 0, -kWidestLog, kWidestLog, 0);
  add(family.estimates_lambda ? 1 : 0, 0, 1, 0.8);
  add(family.estimates_error ? traits_ : 0, 0, warp(1e4), warp(0.05));
  add(separable || family.sigma2 ? 0 : traits_ * (traits_ + 1) / 2, -kWidestLog, kWidestLog, 0);
}

void FamilyChart::lay_out_blocks() {
  using enum Block::Role;
  const bool is_ou = family_.kind == Model::Kind::kOu;
  const bool free_root = family_.root == Family::Root::kFree;
  ties_root_ = is_ou && free_root && phylogeny_.ultrametric && !family_.pulls_differ &&
               !family_.root_value && !family_.optimum;
  const auto add_block = [&](Block::Role role, int regime = -1) {
    blocks_.push_back({role, regime});
    return static_cast<int>(blocks_.size()) - 1;
  };
  layout_ = {.kind = family_.kind,
             .regimes = std::vector<Model::Regime>(family_.painting.size()),
             .stationary = family_.kind != Model::Kind::kBrownian &&
                           family_.root == Family::Root::kStationary};
  if (!is_ou) layout_.root_block = add_block(kRoot);
  for (int r = 0; r < family_.painting.size() && (is_ou || family_.drift); ++r) {
    int owner = family_.targets_differ ? r : 0;
    if (!family_.target_owners.empty()) owner = family_.target_owners[r];
    layout_.regimes[r].target =
        owner == r ? add_block(is_ou ? kOptimum : kDrift, family_.targets_differ ? r : -1)
                   : layout_.regimes[owner].target;
  }
  const int at_root =
      layout_.regimes[family_.painting.along(phylogeny_.tree->root())[0].regime].target;
  if (is_ou) layout_.root_block = free_root && !ties_root_ ? add_block(kRoot) : at_root;
  if (family_.kind == Model::Kind::kIntegratedOu)
    layout_.root_velocity_block = free_root ? add_block(kRootVelocity) : at_root;
  if (!is_ou && phylogeny_.ultrametric && !family_.pulls_differ) {
    // The drifts together, and the root's velocity, each move all tips by the same amount.
    bool level_is_taken = !family_.root_value;
    if (family_.drift)
      blocks_[layout_.regimes.back().target].hidden = std::exchange(level_is_taken, true);
    if (blocks_.back().role == kRootVelocity) blocks_.back().hidden = level_is_taken;
  }
  layout_.blocks = static_cast<int>(blocks_.size());
}

void FamilyChart::add(int count, double lower, double upper, double start) {
  box_.lower.insert(box_.lower.end(), count, lower);
  box_.upper.insert(box_.upper.end(), count, upper);
  start_.insert(start_.end(), count, start);
}

int FamilyChart::pull_count() const {
  if (family_.kind == Model::Kind::kBrownian || family_.pull) return 0;
  return family_.pull_form == Family::Pull::kScalar     ? 1
         : family_.pull_form == Family::Pull::kDiagonal ? traits_
                                                        : traits_ * traits_;
}

std::vector<double> FamilyChart::start(double pull) const {
  std::vector<double> point = start_;
  const int stride = pull_count() > traits_ ? traits_ + 1 : 1;
  for (int i = 0; i < pull_count(); i += stride) point[i] = warp(pull * phylogeny_.height);
  return point;
}

Matrix FamilyChart::read_pull(std::span<const double> point) const {
  if (family_.pull) return family_.pull->topLeftCorner(traits_, traits_);
  Matrix pull = Matrix::Identity(traits_, traits_) * kWeakestPull;
  for (int i = 0; i < traits_ && !point.empty(); ++i) {
    if (std::ssize(point) <= traits_) pull(i, i) += unwarp(point[point.size() == 1 ? 0 : i]);
    for (int j = 0; j < traits_ && std::ssize(point) > traits_; ++j)
      pull(i, j) += unwarp(point[i * traits_ + j]) * units_[i] / units_[j];
  }
  return pull / phylogeny_.height;
}

// Roughly how much a pull shrinks each trait's spread at the tips. The coordinates of the rate and
// of the error allow for it, or the likelihood would be a narrow, curved ridge in them.
Vector FamilyChart::damping(const Matrix& pull) const {
  if (family_.kind == Model::Kind::kBrownian) return Vector::Ones(pull.rows());
  const double power = family_.kind == Model::Kind::kOu ? -0.25 : -0.5;
  return (1 + (pull.diagonal() * phylogeny_.height).array().square()).pow(power);
}

Vector FamilyChart::error_units(const Matrix& pull) const {
  const Vector spread = separable_ ? damping(pull.topLeftCorner(1, 1)) : units_;
  return spread.cwiseAbs2() *
         std::pow(phylogeny_.height, family_.kind == Model::Kind::kIntegratedOu ? 3 : 1);
}

std::vector<double> FamilyChart::locate(const Model& model) const {
  const Model::Regime& first = model.regimes[0];
  std::vector<double> point;
  for (int k = 0; k < pull_count(); ++k) {
    const int i = pull_count() > traits_ ? k / traits_ : k;
    const int j = k % traits_;
    point.push_back(warp(first.pull(i, j) * phylogeny_.height * units_[j] / units_[i] -
                         (i == j ? kWeakestPull : 0)));
  }
  const auto others = std::span(model.regimes).subspan(1);
  for (const auto& own : others.first(family_.rates_differ ? others.size() : 0))
    point.push_back(std::log(own.sigma2.norm() / first.sigma2.norm()));
  for (const auto& own : others.first(family_.pulls_differ ? others.size() : 0))
    point.push_back(std::log(own.pull.norm() / first.pull.norm()));
  if (family_.estimates_lambda) point.push_back(model.lambda);
  for (int i = 0; i < traits_ && family_.estimates_error; ++i) {
    point.push_back(model.error.size() == 0 ? 0
                                            : warp(model.error(i, i) / error_units(first.pull)[i] /
                                                   (separable_ ? first.sigma2(0, 0) : 1)));
  }
  if (point.size() == start_.size()) return point;
  const Matrix shape = factor_.triangularView<Eigen::Lower>().solve(
      Matrix(damping(first.pull).asDiagonal() * Matrix(first.sigma2.llt().matrixL())));
  for (int i = 0; i < traits_; ++i) {
    for (int j = 0; j <= i; ++j)
      point.push_back(2 * (i == j ? std::log(shape(i, j)) : std::asinh(shape(i, j))));
  }
  return point;
}

Model FamilyChart::model(std::span<const double> point) const {
  const auto take = [&](int count) {
    return std::exchange(point, point.subspan(count)).first(count);
  };
  const Matrix pull = read_pull(take(pull_count()));
  const int others = family_.painting.size() - 1;
  const auto log_rates = take(family_.rates_differ ? others : 0);
  const auto log_pulls = take(family_.pulls_differ ? others : 0);
  Model model = layout_;
  model.lambda = family_.estimates_lambda ? take(1)[0] : family_.lambda;
  model.error = family_.estimates_error ? Matrix::Zero(traits_, traits_) : family_.error;
  for (int i = 0; i < traits_ && family_.estimates_error; ++i)
    model.error(i, i) = unwarp(take(1)[0]) * error_units(pull)[i];
  Matrix shape = Matrix::Identity(traits_, traits_);
  for (int i = 0; i < traits_ && !point.empty(); ++i) {
    for (int j = 0; j <= i; ++j)
      shape(i, j) = i == j ? std::exp(take(1)[0] / 2) : std::sinh(take(1)[0] / 2);
  }
  const Matrix root = damping(pull).cwiseInverse().asDiagonal() * Matrix(factor_ * shape);
  const Matrix rate =
      !separable_ && family_.sigma2 ? *family_.sigma2 : Matrix(root * Matrix(root.transpose()));
  for (int r = 0; r <= others; ++r) {
    model.regimes[r].sigma2 = rate * (r > 0 && !log_rates.empty() ? std::exp(log_rates[r - 1]) : 1);
    model.regimes[r].pull = pull * (r > 0 && !log_pulls.empty() ? std::exp(log_pulls[r - 1]) : 1);
  }
  return model;
}

}  // namespace stemcrown::traits
