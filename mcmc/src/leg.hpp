#pragma once

#include <optional>

#include "rung.hpp"

namespace stemcrown {

/// The rungs on one path, and what they say. It is a function of their samples alone.
class Leg {
 public:
  /// By falling power.
  const std::vector<Rung>& rungs() const { return rungs_; }
  /// At a power that it has, or a new one.
  void add(double power, Rung::Batch batch);

  struct Gap {
    double power;       ///< For a new rung.
    double rungs_left;  ///< A guess.
    bool is_hopeless;   ///< The density changes too abruptly there.
  };
  /// The highest. Nothing if the rungs join the ends.
  std::optional<Gap> gap() const;

  /// The rest need that.
  double log_ratio() const;
  /// A rung's part of the variance of log_ratio().
  double variance(std::size_t rung) const;
  /// The rounds that it takes to forget its U.
  double autocorrelation_time(std::size_t rung) const;

 private:
  std::vector<Rung> rungs_;
  std::vector<Bridge> bridges_;  // From each rung to the next.
  mutable std::vector<std::optional<double>> variances_;
};

}  // namespace stemcrown
