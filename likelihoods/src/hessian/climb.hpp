#pragma once

#include "hessian/fit_objective.hpp"
#include "stemcrown/likelihoods/hessian/fit.hpp"

namespace stemcrown {

/// Newton's method, with the products of the sites' scores in place of the information (Berndt,
/// Hall, Hall and Hausman 1974): they come with the gradient and are never indefinite.
class Climb {
 public:
  Climb(FitObjective& objective, Eigen::VectorXd start)
      : objective_(objective), point_(std::move(start)) {}

  const Eigen::VectorXd& point() const { return point_; }
  int iterations() const { return iterations_; }

  /// From a poor start, the early steps need only a sample of a long alignment.
  void start_from_sample(const SitePatterns& patterns);
  /// Until a step promises less than `tolerance` in log-likelihood. Returns whether it got there.
  bool run(double tolerance);
  /// Runs, and describes the end point.
  PartitionFit finish(double tolerance, const BlockTree& tree,
                      std::span<const std::string> tip_names);

 private:
  Eigen::VectorXd direction(const FitObjective::Derivatives& here) const;
  Eigen::VectorXd moved(const Eigen::VectorXd& step) const;
  bool advance(const Eigen::VectorXd& step, double value, double slope);

  FitObjective& objective_;
  Eigen::VectorXd point_;
  int iterations_ = 0;
};

}  // namespace stemcrown
