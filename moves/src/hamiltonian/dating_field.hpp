#pragma once

#include "hamiltonian/age_forces.hpp"
#include "hamiltonian/branch_scores.hpp"
#include "hamiltonian/length_forces.hpp"
#include "hamiltonian/parameter_scores.hpp"

namespace stemcrown::moves {

/// The posterior of the ages, the lengths and the clock, as a density of scores that are nearly
/// independent and normal: the nodes', the branches' and the parameters'.
///
/// If the likelihoods are costly, the guide's counts stand in for them. What those leave out is the
/// *excess*, which is smooth, and so need be asked for only now and then.
class DatingField {
 public:
  DatingField(const DatingModel& dating, const TreeGuide& guide, Team& team,
              std::shared_ptr<NormaliserTable> table);

  /// The factors that it stands for.
  std::vector<const Factor*> factors() const;
  /// In the units of Move::work().
  double place_work() const { return own_work_ + (has_excess() ? 0 : lengths_.work()); }
  double excess_work() const { return has_excess() ? own_work_ + lengths_.work() : 0; }
  bool has_excess() const { return lengths_.work() > 2 * own_work_; }

  int size() const { return nodes_.size() + branches_.size() + parameters_.size(); }
  /// A guess at the curvature along a score. It is 0 for one that stands for nothing.
  double first_mass(int score) const;
  NodeScores& nodes() { return nodes_; }

  struct Density {
    double whole;
    double excess;         ///< Part of the whole.
    double roughness = 0;  ///< The part that has no force, since it jumps.
  };
  /// After nodes().read(). Goes to the state's scores as place() does, and returns the log density.
  /// From here on it writes to the state.
  Density start(State& state, std::span<double> scores, std::span<double> forces);
  /// Goes to these scores, and finds the derivatives of all but the excess. False if they are
  /// absurd.
  bool place(std::span<const double> scores, std::span<double> forces);
  /// The derivatives of the excess there, from those that place() gave.
  void find_excess(std::span<const double> forces, std::span<double> excess);
  /// The nodes that lie beyond a hard bound there.
  const std::vector<int>& strays() const { return strays_; }
  /// Whether the density has jumps, and their part of its log there.
  bool is_rough() const { return dating_.form_c != nullptr; }
  double roughness() const { return ages_.roughness(); }
  /// The direction, among the nodes' scores, in which the age of v rises.
  void find_normal(int v, std::span<double> normal);
  /// Completes the writes for the scores that were placed last.
  Density finish(std::span<const double> scores);

 private:
  template <typename Number>
  std::span<Number> of_branches(std::span<Number> all) const {
    return all.subspan(nodes_.size(), branches_.size());
  }
  template <typename Number>
  std::span<Number> of_parameters(std::span<Number> all) const {
    return all.last(parameters_.size());
  }
  void pull(std::span<double> forces);
  Density add_up(double log_priors, double likelihood) const;

  DatingModel dating_;
  const TreeGuide& guide_;
  NodeScores nodes_;
  BranchScores branches_;
  ParameterScores parameters_;
  AgeForces ages_;
  LengthForces lengths_;
  TreeForces forces_;
  double own_work_;
  State* state_ = nullptr;
  double of_parameters_ = 0;  // Their log density.
  std::vector<int> strays_;
};

}  // namespace stemcrown::moves
