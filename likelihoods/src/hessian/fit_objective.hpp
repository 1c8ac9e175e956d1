#pragma once

// Internal to the fit, and so free to use Eigen.

#include <Eigen/Core>
#include <vector>

#include "hessian/block_tree.hpp"
#include "stemcrown/likelihoods/sequence/sequence_likelihood.hpp"
#include "stemcrown/likelihoods/substitution_spec.hpp"

namespace stemcrown {

/// A partition's log-likelihood at a *point*: the block's branch lengths, and then the logs of the
/// model's free parameters. The share of invariant sites has its log odds.
class FitObjective {
 public:
  struct Derivatives {
    double value = 0;
    Eigen::VectorXd gradient;
    /// Roughly the size of the second derivative in each coordinate alone, if asked for.
    Eigen::VectorXd curvatures{};
  };
  enum class Order { kGradient, kCurvatures };
  /// Whether the log density of the priors of the model's parameters is added.
  enum class Priors { kIgnored, kAdded };

  /// The patterns and the tree must outlive this object. Without frequencies in the spec, those of
  /// the patterns are used.
  FitObjective(const SitePatterns& patterns, const BlockTree& tree, const SubstitutionSpec& spec,
               Priors priors = Priors::kIgnored);

  const SitePatterns& patterns() const { return patterns_; }
  const BlockTree& tree() const { return tree_; }
  int branch_count() const { return branches_; }
  int size() const { return static_cast<int>(start_.size()); }
  const Eigen::VectorXd& start() const { return start_; }
  const Eigen::VectorXd& lower() const { return lower_; }
  const Eigen::VectorXd& upper() const { return upper_; }
  SubstitutionParameters parameters(const Eigen::VectorXd& point) const;
  /// The nearest point within the bounds.
  Eigen::VectorXd point_at(std::span<const double> lengths,
                           const SubstitutionParameters& parameters) const;

  /// Whether a parameter is at an end of its range where the model makes no sense.
  bool is_degenerate(const Eigen::VectorXd& point) const;

  /// A step in the log of a parameter, for second differences. The priors allow two of them beyond
  /// the bounds.
  static constexpr double kNudge = 1e-3;

  /// Narrows the bounds of the lengths to those of this point.
  void hold_lengths(const Eigen::VectorXd& point) {
    lower_.head(branches_) = upper_.head(branches_) = point.head(branches_);
  }
  double value(const Eigen::VectorXd& point);
  /// The part of that which is due to the priors.
  double log_prior(const Eigen::VectorXd& point) const;
  /// Each order includes those before it.
  Derivatives derivatives(const Eigen::VectorXd& point, Order order);

 private:
  void find_free_slots(const SubstitutionSpec& spec);
  void add_prior(const Eigen::VectorXd& point, Derivatives& sums) const;
  std::vector<double> joined_lengths(const Eigen::VectorXd& point) const;
  template <typename Visit>
  void each_piece(const Eigen::VectorXd& point, const Visit& visit);
  void add_length_curvatures(SequenceLikelihood& piece, const Eigen::VectorXd& point,
                             const Eigen::VectorXd& gradient, Eigen::VectorXd& sums) const;

  const SitePatterns& patterns_;
  const BlockTree& tree_;
  Priors priors_;
  int branches_;
  SubstitutionParameters fixed_;
  std::vector<SubstitutionSpec::Slot> free_;    // In the order of the point.
  std::vector<SubstitutionSpec::Slot> shares_;  // With those that are held at 1.
  Eigen::VectorXd start_, lower_, upper_;
  std::unique_ptr<SequenceLikelihood> whole_;  // Unless the patterns are in pieces.
};

}  // namespace stemcrown
