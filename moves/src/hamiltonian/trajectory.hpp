#pragma once

#include "hamiltonian/dating_field.hpp"

namespace stemcrown::moves {

/// A path of Hamiltonian Monte Carlo (Neal 2011), in leapfrog steps. The field's excess acts only
/// once in a *leg* of several steps, as an impulse (Tuckerman, Berne and Martyna 1992). That comes
/// halfway, which leaves half the error that impulses at the ends would.
///
/// A step may end beyond hard bounds. The momentum is then mirrored in them, as in Neal's (2003)
/// outside reflection, which keeps volume and is its own inverse. A leg that ends within all bounds
/// is a *landing*. The path ends at a fixed count of those, as the reverse path would.
///
/// A rough field's jumps would refuse most paths. So a level is first drawn below the roughness at
/// the start, as in slice sampling, and a leg lands only where the roughness is above that.
class Trajectory {
 public:
  struct Plan {
    double step;
    int steps;  ///< In each leg. Even, if the field has an excess.
    int landings;
    double landing_share;  ///< Of the legs, as a rule. A path that needs far more is given up.
    /// The mean and the variance of the roughness along paths. The higher the level, the fewer
    /// landings are asked for.
    std::array<double, 2> roughness;
  };
  /// The log of the acceptance ratio, and the part of it that is due to the length of the legs.
  struct Outcome {
    double log_ratio = -kInfinity;
    double of_legs = 0;
    double legs_per_landing = 0;  ///< By the hard bounds alone. It is 0 if the path went astray.
    bool level_too_high = false;  ///< No shorter step would mend that.
  };

  explicit Trajectory(DatingField& field);

  /// From the state, whose nodes the field has read. It leaves the end of the path in the state,
  /// or else something that must be rejected. A mass of 0 holds its score still.
  Outcome run(State& state, Rng& rng, std::span<const double> masses, const Plan& plan);
  /// The same for one leap, by NodeScores::slide_root(). Returns the log of the acceptance ratio.
  double slide_root(State& state, double jump);
  /// At the end of each leg of the last path.
  std::span<const double> roughnesses() const { return roughnesses_; }
  /// Both at the start of that path. The mean square of a force is the curvature along its score.
  std::span<const double> first_scores() const { return first_scores_; }
  std::span<const double> first_forces() const { return first_forces_; }

 private:
  static int landings_at(const Plan& plan, double level);
  bool run_leg(const Plan& plan, double& impulses);
  void drift(double time);
  bool mirror();
  void kick(std::span<const double> forces, double time);
  double give_impulse(double time);
  double kinetic_energy() const;

  DatingField& field_;
  std::vector<double> scores_;
  std::vector<double> forces_;
  std::vector<double> excess_;
  std::vector<double> first_scores_;
  std::vector<double> first_forces_;
  std::vector<double> roughnesses_;
  std::vector<double> momenta_;  // Each is standard normal,
  std::vector<double> speeds_;   // and moves its score at this rate.
};

}  // namespace stemcrown::moves
