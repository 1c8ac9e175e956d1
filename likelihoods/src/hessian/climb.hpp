#pragma once

#include <deque>

#include "hessian/fit_objective.hpp"
#include "stemcrown/likelihoods/hessian/fit.hpp"

namespace stemcrown {

/// Limited-memory BFGS (Nocedal 1980) in the *places*: the square roots of the lengths, and the
/// model's coordinates. A count of substitutions is nearly quadratic there, also at 0. It starts
/// each step from the curvatures in single coordinates, which no library's version would take.
class Climb {
 public:
  /// The objective and the pulse must outlive it.
  Climb(FitObjective& objective, Eigen::VectorXd start, const Pulse& pulse)
      : objective_(objective), pulse_(pulse), point_(std::move(start)) {}

  const Eigen::VectorXd& point() const { return point_; }
  int iterations() const { return iterations_; }
  /// Whether the start was within the tolerance of the top. It then stays there.
  bool stayed() const { return stayed_; }

  /// Until less than `tolerance` seems left to gain in log-likelihood. Returns whether it got
  /// there.
  bool run(double tolerance);
  /// Runs, and describes the end point.
  PartitionFit finish(double tolerance, std::span<const std::string> tip_names);

 private:
  struct Secant {
    Eigen::VectorXd step;
    Eigen::VectorXd fall;  // Of the gradient.
  };

  bool is_held(int i) const;
  Eigen::VectorXd places() const;
  Eigen::VectorXd forces() const;
  Eigen::VectorXd direction() const;
  Eigen::VectorXd moved(const Eigen::VectorXd& step) const;
  bool advance(const Eigen::VectorXd& step);
  void measure();
  bool settle_short_branches();
  double single_gains() const;

  FitObjective& objective_;
  const Pulse& pulse_;
  Eigen::VectorXd point_;
  FitObjective::Derivatives here_;
  Eigen::VectorXd stiffness_;  // In the places, when last measured.
  std::deque<Secant> secants_;
  int iterations_ = 0;
  bool stayed_ = false;
};

}  // namespace stemcrown
