#pragma once

#include "hamiltonian/tree_point.hpp"
#include "normaliser_table.hpp"

namespace stemcrown::moves {

/// The parameters that move along a path, and their priors. The mean rates and the pace belong to
/// the root. The clock's variances have scores of their own: the logs of the factors by which they
/// have changed since the start. A Brownian variance is per unit of time, so it follows the pace.
class ParameterScores {
 public:
  ParameterScores(const DatingModel& dating, const Movables& movables,
                  std::shared_ptr<NormaliserTable> table);

  std::vector<const Factor*> factors() const;
  int size() const { return static_cast<int>(stretches_.size()); }

  /// Undoes the state's writes, writes the parameters anew, and gives `point` its variances. Only
  /// its root need be in place. Returns the log of their priors and of the Jacobian.
  double place(State& state, std::span<const double> scores, const TreePoint& point) const;
  /// The rest of their density. It is too costly for every step, which use the table instead.
  double log_normaliser(const State& state) const;

  /// Finds the derivatives of that density, and leaves the parameters a little off their place.
  void measure_priors(State& state);
  /// These add them. The forces on the variances must be complete.
  void pull_root(const TreePoint& forces) const;
  void pull(const TreePoint& forces, std::span<double> on_scores) const;

 private:
  struct Stretch {
    std::array<int, 2> groups;
    bool noise;
    bool brownian;
    std::function<double(State&, double)> write;  // Returns the log Jacobian.
  };

  double change_pace(State& state, double log_factor) const;
  double log_priors(const State& state) const;
  static double force_on(const Stretch& stretch, const TreePoint& forces);

  DatingModel dating_;
  Movables movables_;
  std::shared_ptr<NormaliserTable> table_;
  std::vector<Stretch> stretches_;
  const Stretch* follows_pace_ = nullptr;
  std::vector<const Parameter*> paced_;
  std::vector<const Parameter*> written_;
  std::vector<double> prior_forces_;  // On the scores, and then on the root's log rates.
};

}  // namespace stemcrown::moves
