#include "stemcrown/likelihoods/hessian/fit.hpp"

#include <Eigen/Cholesky>
#include <numeric>

#include "stemcrown/core/error.hpp"
#include "stemcrown/likelihoods/hessian/fit_objective.hpp"

namespace stemcrown {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using Order = FitObjective::Order;

// Newton's method, with the products of the sites' scores in place of the information (Berndt,
// Hall, Hall and Hausman 1974): they come with the gradient and are never indefinite.
class Climb {
 public:
  explicit Climb(FitObjective& objective) : objective_(objective), point_(objective.start()) {}

  VectorXd& point() { return point_; }
  int iterations() const { return iterations_; }

  // Until a step promises less than `tolerance` in log-likelihood. Returns whether it got there.
  bool run(double tolerance) {
    constexpr int kMostIterations = 500;
    for (int k = 0; k < kMostIterations; ++k) {
      ++iterations_;
      const auto here = objective_.derivatives(point_, Order::kScoreProducts);
      const VectorXd step = direction(here);
      const double slope = step.dot(here.gradient);
      if (slope < 2 * tolerance) return true;
      if (!advance(step, here.value, slope)) return false;
    }
    return false;
  }

 private:
  // A length that is falling meets a curvature that stops it at 0 (Coleman and Li 1996). For a
  // count of substitutions that is also the exact step. A log moves by about 1 at most.
  VectorXd direction(const FitObjective::Derivatives& here) const {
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
  VectorXd moved(const VectorXd& step) const {
    constexpr double kMostShrinking = 0.01;
    VectorXd lower = objective_.lower();
    const int branches = objective_.branch_count();
    lower.head(branches) = lower.head(branches).cwiseMax(kMostShrinking * point_.head(branches));
    return (point_ + step).cwiseMax(lower).cwiseMin(objective_.upper());
  }

  // Tries the whole step, and then the top of the parabola through the last trial.
  bool advance(const VectorXd& step, double value, double slope) {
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

  FitObjective& objective_;
  VectorXd point_;
  int iterations_ = 0;
};

// The early steps need only a sample of a long alignment.
void start_from_sample(const SitePatterns& patterns, FitObjective& objective, Climb& climb) {
  constexpr double kSamplePatterns = 4000;
  const double share = patterns.pattern_count() / kSamplePatterns;
  if (share < 2) return;
  objective.thin(share);
  climb.run(objective.size() * share / 20);  // A tenth of what sampling costs.
  objective.thin(0);
  // The sample may have missed a short branch's only changes.
  const double sites = std::accumulate(patterns.weights().begin(), patterns.weights().end(), 0.0);
  auto lengths = climb.point().head(objective.branch_count());
  lengths = lengths.cwiseMax(share / sites);
}

}  // namespace

PartitionFit fit_partition(const SitePatterns& patterns, const SubstitutionSpec& spec,
                           std::span<const std::string> tip_names, const std::string& place) {
  const BlockTree tree(patterns);
  FitObjective objective(patterns, tree, spec);
  if (!std::isfinite(objective.value(objective.start()))) {
    throw InputError(place +
                     ": the sequences differ by a change whose rate is 0; correct the model");
  }
  Climb climb(objective);
  start_from_sample(patterns, objective, climb);
  PartitionFit fit;
  fit.converged = climb.run(1e-4);
  fit.iterations = climb.iterations();
  const VectorXd& best = climb.point();
  const auto top = objective.derivatives(best, Order::kHessian);
  const int branches = tree.branch_count();
  for (int i = branches; i < objective.size(); ++i) {
    const bool is_shape = spec.gamma_shape.is_free() && i + 1 == objective.size();
    fit.degenerate |=
        best[i] < objective.lower()[i] + 1 || (!is_shape && best[i] > objective.upper()[i] - 1);
  }
  fit.block.parents = tree.parents;
  for (const int tip : tree.tips) fit.block.names.push_back(tip < 0 ? "" : tip_names[tip]);
  fit.block.lengths.assign(best.begin(), best.begin() + branches);
  fit.block.gradient.assign(top.gradient.begin(), top.gradient.begin() + branches);
  fit.block.hessian.assign(top.hessian.data(), top.hessian.data() + top.hessian.size());
  fit.block.place = place;
  fit.tip_of_node = tree.tips;
  fit.parameters = objective.parameters(best);
  fit.log_likelihood = top.value;
  return fit;
}

}  // namespace stemcrown
