#pragma once

#include "hamiltonian/form_c_forces.hpp"

namespace stemcrown::moves {

/// The tree prior with its calibrations and any dispersion or form C, as a function of the ages.
class AgeForces {
 public:
  AgeForces(const DatingModel& dating, const TreeGuide& guide);

  /// Takes the process's rates from the state.
  void read(const State& state) { process_ = &dating_.prior->diversification(state); }
  double log_density(const State& state) const;
  /// Whether the prior is zero wherever v has this age.
  bool rules_out(int v, double age) const { return age < bounds_[v][0] || age > bounds_[v][1]; }
  /// Adds the derivative in each log age; beyond a bound, that at the bound. Returns the derivative
  /// in the log pace.
  double add_forces(std::span<const double> ages, std::span<const double> log_ages,
                    std::span<double> forces);
  /// There, the part of the log density that the forces leave out.
  double roughness() const { return form_c_ ? form_c_->roughness() : 0; }

 private:
  double calibration_force(int v, double age) const;
  double add_dispersion(std::span<double> forces) const;
  double root_force(double age) const;
  /// Two ages within the bounds, on either side of this one.
  std::array<double, 2> straddle(int v, double age, double reach) const;

  DatingModel dating_;
  const TreeGuide& guide_;
  const Diversification* process_ = nullptr;
  std::vector<std::array<double, 2>> bounds_;
  std::vector<int> weighted_;  // The nodes that have a density.
  std::vector<Diversification::Slopes> slopes_;
  std::optional<FormCForces> form_c_;
};

}  // namespace stemcrown::moves
