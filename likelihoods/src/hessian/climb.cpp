#include "hessian/climb.hpp"

#include <Eigen/Cholesky>

namespace stemcrown {

using Eigen::MatrixXd;
using Eigen::VectorXd;

void Climb::start_from_sample(const SitePatterns& patterns) {
  constexpr double kSamplePatterns = 4000;
  const double share = patterns.pattern_count() / kSamplePatterns;
  if (share < 2) return;
  objective_.thin(share);
  run(objective_.size() * share / 20);  // A tenth of what sampling costs.
  objective_.thin(0);
  // The sample may have missed a short branch's only changes.
  auto lengths = point_.head(objective_.branch_count());
  lengths = lengths.cwiseMax(share / patterns.site_count());
}

bool Climb::run(double tolerance) {
  constexpr int kMostIterations = 500;
  for (int k = 0; k < kMostIterations; ++k) {
    ++iterations_;
    const auto here = objective_.derivatives(point_, FitObjective::Order::kScoreProducts);
    const VectorXd step = direction(here);
    const double slope = step.dot(here.gradient);
    if (slope < 2 * tolerance) return true;
    if (!advance(step, here.value, slope)) return false;
  }
  return false;
}

// A length that is falling meets a curvature that stops it at 0 (Coleman and Li 1996). For a
// count of substitutions that is also the exact step. A log moves by about 1 at most.
VectorXd Climb::direction(const FitObjective::Derivatives& here) const {
  constexpr double kRidge = 1e-7;
  MatrixXd information = here.score_products;
  VectorXd gradient = here.gradient;
  for (int i = 0; i < objective_.size(); ++i) {
    const bool falling = gradient[i] < 0;
    if (point_[i] == (falling ? objective_.lower() : objective_.upper())[i]) {
      information.row(i).setZero();
      information.col(i).setZero();
      gradient[i] = 0;
    }
    const double reach = i >= objective_.branch_count() ? 1 : point_[i] + (falling ? 0 : 1);
    information(i, i) += std::abs(gradient[i]) / reach + kRidge * (1 + information(i, i));
  }
  return information.llt().solve(gradient);
}

// A length that fell too far would only double with each step back.
VectorXd Climb::moved(const VectorXd& step) const {
  constexpr double kMostShrinking = 0.01;
  VectorXd lower = objective_.lower();
  const int branches = objective_.branch_count();
  lower.head(branches) = lower.head(branches).cwiseMax(kMostShrinking * point_.head(branches));
  return (point_ + step).cwiseMax(lower).cwiseMin(objective_.upper());
}

// Tries the whole step, and then the top of the parabola through the last trial.
bool Climb::advance(const VectorXd& step, double value, double slope) {
  constexpr int kMostTrials = 30;
  double best_gain = 0;
  double best_size = 0;
  double size = 1;
  for (int trial = 0; trial < kMostTrials; ++trial) {
    const double gain = objective_.value(moved(size * step)) - value;
    if (gain > best_gain) {
      best_gain = gain;
      best_size = size;
    }
    const double shortfall = std::isfinite(gain) ? 1 - gain / (slope * size) : kInfinity;
    const double factor = 0.5 / std::clamp(shortfall, 0.125, 5.0);
    if (best_gain > 0 && (trial > 0 || std::abs(factor - 1) < 0.1)) break;
    size *= factor;
  }
  point_ = moved(best_size * step);
  return best_gain > 0;
}

PartitionFit Climb::finish(double tolerance, const BlockTree& tree,
                           std::span<const std::string> tip_names) {
  PartitionFit fit;
  fit.converged = run(tolerance);
  fit.iterations = iterations_;
  const auto top = objective_.derivatives(point_, FitObjective::Order::kHessian);
  const int branches = tree.branch_count();
  fit.block.parents = tree.parents;
  for (const int tip : tree.tips) fit.block.names.push_back(tip < 0 ? "" : tip_names[tip]);
  fit.block.lengths.assign(point_.begin(), point_.begin() + branches);
  fit.block.gradient.assign(top.gradient.begin(), top.gradient.begin() + branches);
  fit.block.hessian.assign(top.hessian.data(), top.hessian.data() + top.hessian.size());
  fit.tip_of_node = tree.tips;
  fit.parameters = objective_.parameters(point_);
  fit.log_likelihood = top.value;
  return fit;
}

}  // namespace stemcrown
