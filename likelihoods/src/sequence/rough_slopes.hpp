#pragma once

#include <memory>
#include <span>

#include "sequence/partials.hpp"
#include "stemcrown/likelihoods/sequence/site_patterns.hpp"
#include "stemcrown/likelihoods/sequence/substitution_model.hpp"

namespace stemcrown {

/// What SequenceSlopes gives, in single precision and about three times as fast, for the patterns'
/// own tree. Each call starts afresh, so the slopes depend on the lengths and the model alone.
///
/// All categories of a row share one scale. One that falls 38 orders of magnitude behind the best
/// is lost, so in a very large tree a few sites may pull wrongly. The slopes are always finite.
class RoughSlopes {
 public:
  virtual ~RoughSlopes() = default;

  /// The model has the shape that this was made for.
  virtual void find(const SubstitutionModel& model, std::span<const double> lengths,
                    std::span<double> slopes) = 0;
};

/// For the best instruction set of this processor. Null where it would gain nothing: with one
/// category of rates, or with no vectors.
std::unique_ptr<RoughSlopes> make_rough_slopes(const SitePatterns& patterns, RowShape shape);

}  // namespace stemcrown
