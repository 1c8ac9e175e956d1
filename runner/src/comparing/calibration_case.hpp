#pragma once

#include <nlohmann/json.hpp>

#include "dating/analysis.hpp"

namespace stemcrown {

/// What the data and the other calibrations say when one is left out.
struct OthersView {
  Summary age;  ///< Of its node.
  Summary root;
  double ess;  ///< The lesser of those two's.
  /// The probabilities that the node is younger, and older, than an age drawn from what was
  /// written. They add up to 1, unless that is a one-sided bound: its other side then has 0.
  double younger;
  double older;
  /// About the log of the chance of so large a disagreement. It orders cases that are all clear.
  double log_surprise;
  bool converged = true;
  std::string note{};

  double p_value() const { return std::min(1.0, 2 * (1 - std::max(younger, older))); }
};

/// A calibration that can be left out: all that is written under one name on one node.
struct CalibrationCase {
  /// From samples of equal weight.
  OthersView view(std::span<const double> ages, std::span<const double> roots, double ess) const;
  /// Minus infinity where it rules the age out.
  double log_density(double age) const;
  bool holds(const Calibration& c) const { return edit.left_out.contains({c.place, c.name}); }
  /// Of all its parts.
  double lower() const;
  double upper() const;

  std::string name;
  int node;  ///< Or stem.
  std::vector<Calibration> parts{};
  /// Absent for a one-sided bound.
  std::optional<AgeDistribution> written{};
  /// It also leaves out the repeats on tied nodes.
  CalibrationEdit edit{};
};

/// Those that `compare.calibrations` asks for, ancestors first. `held` is the config as written.
std::vector<CalibrationCase> find_calibration_cases(const Config& config, const Json& held,
                                                    const Analysis& analysis);

}  // namespace stemcrown
