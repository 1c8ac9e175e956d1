#pragma once

#include "hamiltonian/tree_guide.hpp"

namespace stemcrown::moves {

/// All the likelihoods, as a function of a relaxed clock's log lengths. Those are given by group
/// and then by node, with the root's branches joined.
class LengthForces {
 public:
  LengthForces(const DatingModel& dating, const TreeGuide& guide, Team& team);

  /// Of differentiate(), in the units of Move::work().
  double work() const { return work_; }
  /// Takes the likelihoods' other parameters from the state, and returns their value there.
  double read(State& state);
  double evaluate(std::span<const double> log_lengths);
  /// The derivative in each. That of the root's branch goes to its left child.
  void differentiate(std::span<const double> log_lengths, std::span<double> forces);
  /// The same two for the guide's counts, which are a cheap stand-in.
  double evaluate_counts(std::span<const double> log_lengths) const;
  void differentiate_counts(std::span<const double> log_lengths, std::span<double> forces) const;

 private:
  struct Piece {
    BranchLikelihood* likelihood;
    int partition;
    int group;
    double relative_rate = 1;
    std::vector<double> lengths{};
    std::vector<double> slopes{};
  };

  template <typename Job>
  double sum(const Job& job);

  DatingModel dating_;
  const TreeGuide& guide_;
  Team& team_;
  std::vector<Piece> pieces_;
  std::vector<double> lengths_;
  double work_ = 0;
};

}  // namespace stemcrown::moves
