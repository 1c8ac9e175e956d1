#pragma once

#include <span>

#include "stemcrown/core/alignment.hpp"
#include "stemcrown/core/pulse.hpp"
#include "stemcrown/core/random.hpp"
#include "stemcrown/core/tree.hpp"
#include "stemcrown/likelihoods/characters/character_patterns.hpp"

namespace stemcrown {

/// Evolves `sites` independent sites down the tree: DNA if the model has 4 states, protein if 20.
/// `lengths` has one entry per node, in substitutions per site; the root's two branches are
/// separate. The rows are in the order of the tips, and their names are empty.
Alignment simulate_sequences(const Tree& tree, std::span<const double> lengths,
                             const SubstitutionParameters& parameters, int sites, Rng& rng,
                             const Pulse& pulse = {});

/// The same for discrete characters, with the rates among sites of `rates`. With `only_variable`,
/// constant ones are drawn again. Throws InputError if hardly any vary.
Alignment simulate_characters(const Tree& tree, std::span<const double> lengths, MkProcess process,
                              const SubstitutionParameters& rates, bool only_variable, int count,
                              Rng& rng, const Pulse& pulse = {});

}  // namespace stemcrown
