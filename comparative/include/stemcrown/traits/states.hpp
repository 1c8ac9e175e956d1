#pragma once

#include "stemcrown/core/random.hpp"
#include "stemcrown/traits/model.hpp"

namespace stemcrown::traits {

/// A row per node, and a column per trait.
struct NodeStates {
  Matrix means;
  Matrix variances;
};

/// The predictors of a regression at every node.
struct NodePredictors {
  Matrix means{};    ///< A row per node, and a column per predictor.
  Vector spreads{};  ///< By node: the variance of its row is this times `sigma2`.
  Matrix sigma2{};
};

/// `known` has one complete row of predictors, as its values, for some tips. At all other nodes
/// they are estimated under Brownian motion.
NodePredictors predictors_at_nodes(const Phylogeny& phylogeny, const Data& known);

/// The traits at every node given the data, with the effects of `predictors` if there are any. The
/// variances include the uncertainty of those, and of the coefficients, which have the given
/// covariance.
NodeStates ancestral_states(const Phylogeny& phylogeny, const Painting& painting,
                            const Model& model, const Data& data, const Vector& coefficients,
                            const Matrix& covariance, const NodePredictors& predictors = {});

/// New values for the rows of `data`, with none missing.
Matrix simulate_data(const Phylogeny& phylogeny, const Painting& painting, const Model& model,
                     const Data& data, const Vector& coefficients, Rng& rng);

}  // namespace stemcrown::traits
