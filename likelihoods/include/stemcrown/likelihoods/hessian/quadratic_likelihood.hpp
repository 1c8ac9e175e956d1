#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "stemcrown/likelihoods/branch_likelihood.hpp"
#include "stemcrown/likelihoods/hessian/quadratic_surface.hpp"
#include "stemcrown/likelihoods/sequence/site_patterns.hpp"
#include "stemcrown/likelihoods/sequence/substitution_model.hpp"
#include "stemcrown/mcmc/model.hpp"

namespace stemcrown {

/// One chain's place on a QuadraticSurface. It keeps the gradient there, so that a trial takes
/// constant time, and an accepted one time linear in the tips.
class QuadraticLikelihood final : public BranchLikelihood {
 public:
  explicit QuadraticLikelihood(std::shared_ptr<const QuadraticSurface> surface);

  double evaluate(std::span<const double> lengths) override;
  double recompute(std::span<const double> lengths) const override;
  void differentiate(std::span<const double> lengths, std::span<double> slopes) override;
  void forget() override {
    held_.lengths.clear();
    earlier_.lengths.clear();
  }
  void focus(int v) override { focus_ = v; }
  double try_branch(double length) override;
  double try_node(double length, double left, double right) override;
  void accept_trial() override;
  void finish_sweep() override {}
  Work work() const override;

 private:
  struct Point {
    std::vector<double> lengths;  // By node.
    std::vector<double> totals;   // The rest is by branch of the surface.
    std::vector<double> offsets;
    std::vector<double> gradient;
    std::vector<double> steepnesses;  // A sweep leaves none.
    double value = 0;
  };
  struct Edit {
    int node;
    double length;
  };
  struct BranchChange {
    int branch;
    double total;
    double step;
  };

  void compute(std::span<const double> lengths, Point& point) const;
  double trial(std::initializer_list<Edit> edits);

  std::shared_ptr<const QuadraticSurface> surface_;
  Point held_;
  Point earlier_;  // A rejected proposal comes back to it.
  int focus_ = 0;
  std::array<Edit, 3> edits_{};
  std::array<BranchChange, 3> changes_{};
  int edit_count_ = 0;
  int change_count_ = 0;
  double change_ = 0;
};

/// What stands in for a partition's log-likelihood: the sum of some surfaces, and of the exact
/// log-likelihood of any sites that they leave out.
struct Approximation {
  std::vector<std::shared_ptr<const QuadraticSurface>> surfaces;
  std::shared_ptr<const SitePatterns> exact_patterns{};
  SubstitutionParameters parameters{};  ///< For those sites.

  /// Whether any tip at or below v has data.
  bool has_data(int v) const;
};

void add_approximate_partition(Model& model, const std::string& name, int index,
                               const Approximation& approximation);

}  // namespace stemcrown
