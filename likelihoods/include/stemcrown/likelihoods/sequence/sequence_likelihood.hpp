#pragma once

#include <memory>
#include <span>
#include <vector>

#include "stemcrown/likelihoods/branch_likelihood.hpp"
#include "stemcrown/likelihoods/sequence/site_patterns.hpp"
#include "stemcrown/likelihoods/sequence/substitution_model.hpp"

namespace stemcrown {

class MovingRepeats;

/// The exact likelihood of an alignment. Lengths are finite and not negative.
///
/// evaluate() recomputes only the branches that changed and their ancestors, and going back to
/// the lengths and parameters of the call before costs nothing until the next sweep. It may not
/// be called during a sweep.
class SequenceLikelihood final : public BranchLikelihood {
 public:
  /// Throws InputError if the parameters are out of range or are for another alphabet.
  /// With a `free_tree` of the patterns' tips, each call is for that tree as it is then; going back
  /// to the topology before is as cheap as going back to the lengths.
  SequenceLikelihood(std::shared_ptr<const SitePatterns> patterns,
                     const SubstitutionParameters& parameters, const Tree* free_tree = nullptr);
  ~SequenceLikelihood() override;

  /// The parameters of recompute() from now on, and of all else from the next evaluate().
  void set_parameters(const SubstitutionParameters& parameters) { parameters_ = parameters; }

  double evaluate(std::span<const double> lengths) override;
  double recompute(std::span<const double> lengths) const override;
  void differentiate(std::span<const double> lengths, std::span<double> slopes) override;
  void estimate_slopes(std::span<const double> lengths, std::span<double> slopes) override;

  void focus(int v) override;
  double try_branch(double length) override;
  double try_node(double length, double left, double right) override;
  void accept_trial() override;
  void finish_sweep() override;

  Work work() const override;

 private:
  struct Evaluation {
    SubstitutionParameters parameters;
    std::vector<double> lengths;
    std::vector<int> parents;  // Of a free tree.
    double log_likelihood = 0;
  };
  struct Engine;

  bool matches(const Evaluation& evaluation, std::span<const double> lengths) const;
  void follow_tree();
  void set_model(const SubstitutionParameters& parameters);
  void prepare(const SubstitutionParameters& parameters, std::span<const double> lengths);

  std::shared_ptr<const SitePatterns> patterns_;
  const Tree& tree_;
  std::unique_ptr<MovingRepeats> moving_;  // Null if the topology is fixed.
  SubstitutionParameters parameters_;
  Evaluation held_;
  Evaluation earlier_;
  SubstitutionModel model_;
  std::unique_ptr<Engine> engine_;
};

/// Likelihoods whose sum is that of the patterns: one for each of their pieces, or one for all.
std::vector<std::unique_ptr<SequenceLikelihood>> make_sequence_pieces(
    const std::shared_ptr<const SitePatterns>& patterns, const SubstitutionParameters& parameters,
    const Tree* free_tree = nullptr);

}  // namespace stemcrown
