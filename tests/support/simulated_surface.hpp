#pragma once

#include <memory>
#include <span>

#include "stemcrown/core/random.hpp"
#include "stemcrown/likelihoods/hessian/quadratic_surface.hpp"
#include "stemcrown/likelihoods/sequence/site_patterns.hpp"

namespace stemcrown::test {

/// A quadratic is the exact log-likelihood of normal measurements of the transformed lengths. This
/// draws such measurements, on the tips that have data in `patterns`. `lengths` has the root's two
/// branches apart. The transform is the arcsine, unless each branch is to have a shape of its own.
std::shared_ptr<const QuadraticSurface> simulate_surface(const SitePatterns& patterns,
                                                         std::span<const double> lengths,
                                                         bool shaped, Rng& rng);

}  // namespace stemcrown::test
