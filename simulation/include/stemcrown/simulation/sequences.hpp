#pragma once

#include <span>

#include "stemcrown/core/alignment.hpp"
#include "stemcrown/core/random.hpp"
#include "stemcrown/core/tree.hpp"
#include "stemcrown/likelihoods/sequence/substitution_model.hpp"

namespace stemcrown {

/// Evolves `sites` independent sites down the tree: DNA if the model has 4 states, protein if 20.
/// `lengths` has one entry per node, in substitutions per site; the root's two branches are
/// separate. The rows are in the order of the tips, and their names are empty.
Alignment simulate_sequences(const Tree& tree, std::span<const double> lengths,
                             const SubstitutionParameters& parameters, int sites, Rng& rng);

}  // namespace stemcrown
