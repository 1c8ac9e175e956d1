#pragma once

#include "stemcrown/core/random.hpp"
#include "stemcrown/traits/model.hpp"

namespace stemcrown::traits {

/// A row per node, and a column per trait.
struct NodeStates {
  Matrix means;
  Matrix variances;
};

/// The traits at every node given the data, without the effects of any predictors. The variances
/// include the uncertainty of the coefficients, which have the given covariance.
NodeStates ancestral_states(const Phylogeny& phylogeny, const Painting& painting,
                            const Model& model, const Data& data, const Vector& coefficients,
                            const Matrix& covariance);

/// New values for the rows of `data`, with none missing.
Matrix simulate_data(const Phylogeny& phylogeny, const Painting& painting, const Model& model,
                     const Data& data, const Vector& coefficients, Rng& rng);

}  // namespace stemcrown::traits
