#pragma once

#include "stemcrown/mcmc/registry.hpp"

namespace stemcrown {

/// The likelihood of traits as a term of the posterior. It needs a TreeInput and a CalibratedTree
/// in the Context.
void register_trait_factor(Registry& registry);

}  // namespace stemcrown
