#pragma once

#include "stemcrown/traits/placements.hpp"

namespace stemcrown::traits {

/// Errors of measurement make close relatives look shifted. So the criteria allow for them, if that
/// raises the restricted log-likelihood by this much.
inline constexpr double kPlainNoiseGain = 2;

/// The best set that was found for each number of shifts, from 0.
struct ShiftPath {
  struct Step {
    std::vector<int> shifts;  ///< The nodes below them.
    double log_likelihood;
    /// 0 without shifts. Each shift adds its threshold and takes away its evidence.
    double criterion;
    double pull = 0;  ///< These two are only for shifts in the optimum.
    Placements equivalents{};
    bool noisy = false;  ///< Whether its criterion allows for errors of measurement.
  };

  std::vector<Step> steps;

  int selected() const;
};

/// Shifts in the optimum of a stationary OU process with a scalar pull (Bastide et al. 2018). The
/// tips are level, and the data have one complete row for each of at least traits + 4 of them.
ShiftPath find_optimum_shifts(const Phylogeny& phylogeny, const Data& data, int most);

/// Shifts in the rate of Brownian motion, for the same data; the tips may have any age. The
/// criterion allows for a pull. The path ends once three more shifts have not lowered it.
ShiftPath find_rate_shifts(const Phylogeny& phylogeny, const Data& data, int most);

}  // namespace stemcrown::traits
