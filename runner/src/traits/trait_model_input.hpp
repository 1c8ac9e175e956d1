#pragma once

#include "stemcrown/traits/family.hpp"
#include "traits/trait_table.hpp"

namespace stemcrown {

/// The family that a validated entry of `models` describes.
traits::Family read_trait_family(Settings& model, const TraitTable& table, const TreeInput& tree,
                                 Context& context);

/// The painting that a validated `regimes` describes.
traits::Painting read_painting(const Settings& regimes, const TreeInput& tree, Context& context);

}  // namespace stemcrown
