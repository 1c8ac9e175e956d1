#pragma once

#include <memory>
#include <vector>

#include "stemcrown/likelihoods/branch_likelihood.hpp"
#include "stemcrown/priors/clock.hpp"

namespace stemcrown {

class SitePatterns;

/// The likelihood of one partition of the data, at the branch lengths that the clock gives it.
class PartitionLikelihood : public Factor {
 public:
  /// The clock must be in the model already. With a free topology, the likelihood is raised to
  /// Model::power().
  PartitionLikelihood(Model& model, const std::string& name, int index);

  int index() const { return index_; }
  /// Its terms, which threads may work on side by side. After refresh(), they hold the lengths of
  /// the state, and a sweep may begin.
  const std::vector<std::unique_ptr<BranchLikelihood>>& pieces() const { return pieces_; }
  /// Of all pieces.
  BranchLikelihood::Work work() const { return work_; }
  /// Whether the likelihood depends on the branches in the subtree of v.
  virtual bool has_data(int /*v*/) const { return true; }
  /// The alignment, if the likelihood is that of one. Only then can the topology be free.
  virtual const SitePatterns* patterns() const { return nullptr; }

  /// If the log-likelihood is a sum over the branches of events log(length) - sites length: the
  /// events of each, by node, and the sites. Otherwise no events.
  struct Counts {
    std::span<const double> events;
    double sites = 0;
  };
  virtual Counts counts() const { return {}; }

  /// Raises the likelihood to a fixed power above 0, before any move is made.
  void raise_to(double power);
  /// That to which the factor and its pieces are raised, in all.
  double power(const State& state) const {
    return tempered_ ? fixed_power_ * state.get(*tempered_) : fixed_power_;
  }
  /// The log-likelihood itself.
  double unraised(const State& state) const;

  double log_density(const State& state) const final;
  double refresh(State& state) final;
  void forget() final;

 protected:
  void add_piece(std::unique_ptr<BranchLikelihood> piece);
  /// As they were added, and so to no power.
  const std::vector<BranchLikelihood*>& own_pieces() const { return own_pieces_; }
  bool is_raised() const { return tempered_ || fixed_power_ != 1; }
  /// Hands any parameters besides the lengths to the pieces.
  virtual void load_parameters(const State& /*state*/) const {}

 private:
  std::span<const double> load(const State& state) const;

  const Clock& clock_;
  int index_;
  Team& team_;
  std::vector<std::unique_ptr<BranchLikelihood>> pieces_;
  std::vector<BranchLikelihood*> own_pieces_;
  BranchLikelihood::Work work_{};
  std::optional<Variable> tempered_;
  double fixed_power_ = 1;
  mutable double power_ = 1;  // At the state that was last loaded.
  mutable std::vector<double> lengths_;
};

/// Scales the clock, if its rate is estimated, to suit the data. The default prior of the rate is
/// so wide that a chain could otherwise start on the plateau of saturated branches.
void scale_clock_to_data(Model& model);

}  // namespace stemcrown
