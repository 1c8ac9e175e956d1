#pragma once

#include <string>
#include <vector>

#include "stemcrown/likelihoods/hessian/fit.hpp"
#include "stemcrown/likelihoods/hessian/quadratic_likelihood.hpp"

namespace stemcrown {

/// Makes a partition's Approximation. The log-likelihood is a sum over sites. Those that suit a
/// quadratic get one, in which each branch has its true shape, and the others are evaluated
/// exactly.
class CheckedApproximation {
 public:
  /// `fit` is that of these patterns. No random numbers are used.
  CheckedApproximation(std::shared_ptr<const SitePatterns> patterns, SubstitutionSpec spec,
                       const PartitionFit& fit, std::span<const std::string> tip_names,
                       const Pulse& pulse = {});

  /// Nothing if the partition needs its exact likelihood.
  std::optional<Approximation> result() const;

  /// A quadratic is best near its top, but a strict clock, or rates shared with other partitions,
  /// may hold the lengths far from there. Given their posterior means, as a BranchLikelihood takes
  /// them, this makes the gradient exact at that point, and returns whether the change was too
  /// slight to move it. No chain may be using an earlier result().
  bool follow(std::span<const double> lengths, const Pulse& pulse = {});
  /// From now on there is no result().
  void give_up() { groups_.clear(); }

 private:
  struct Group {
    std::shared_ptr<const SitePatterns> patterns;
    std::shared_ptr<QuadraticSurface> surface;
  };
  class SiteSorter;

  bool is_near_top(std::span<const double> lengths) const;

  std::shared_ptr<const SitePatterns> whole_;
  SubstitutionSpec spec_;
  SubstitutionParameters parameters_;
  std::vector<Group> groups_;
  std::shared_ptr<const SitePatterns> exact_;
  bool is_tilted_ = false;
};

/// The names of the branches that the fit informs too poorly for one quadratic.
std::vector<std::string> poorly_informed_branches(const PartitionFit& fit);

}  // namespace stemcrown
