#pragma once

#include "stemcrown/traits/factor.hpp"

namespace stemcrown {

/// The move that goes with the TraitLikelihood that was added last.
std::unique_ptr<Move> make_trait_move(Model& model);

}  // namespace stemcrown
