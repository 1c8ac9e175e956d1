#pragma once

#include <span>
#include <vector>

#include "stemcrown/core/numeric.hpp"
#include "stemcrown/core/tree.hpp"

namespace stemcrown::moves {

/// A normal distribution. One of infinite variance says nothing.
struct Guess {
  double mean = 0;
  double variance = kInfinity;

  /// What this and an independent one say together.
  Guess with(const Guess& other) const;
};

/// Turns independent guesses at the ages, by node, into what they say together with independent
/// guesses at the branches' durations.
void join_guesses(const Tree& tree, std::span<const Guess> durations, std::vector<Guess>& ages);

}  // namespace stemcrown::moves
