#pragma once

#include "stemcrown/priors/time_tree.hpp"

namespace stemcrown::moves {

/// The ways to change all the ages of a clade smoothly.
enum class Stretch {
  kScale,  ///< All of them, by one factor.
  kBend,   ///< Those below its crown: the odds of each as a share of the crown's, by one factor.
};

/// Whether a stretch of the clade of v is worth a pass over the whole tree, as a chance.
double chance_of_stretch(const Tree& tree, int v, Stretch kind);

/// For a tree of living tips. Returns the log Jacobian.
double stretch(const TimeTree& dated, State& state, int v, Stretch kind, double log_factor);

}  // namespace stemcrown::moves
