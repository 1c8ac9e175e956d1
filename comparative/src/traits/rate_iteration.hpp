#pragma once

#include <functional>

#include "stemcrown/traits/model.hpp"

namespace stemcrown::traits {

/// One step of expectation-maximisation for a rate matrix.
struct RateStep {
  double log_likelihood;  ///< At the matrix that was given. Not a number if it has none.
  Matrix next;
};

struct SettledRate {
  Matrix rate;  ///< The last one that was given to the step.
  bool converged;
};

/// Repeats the step from `start`, with Anderson's acceleration, until the likelihood is at its
/// maximum. Far below a `rival` log-likelihood, that is only found roughly. A step is like an
/// estimate from so many `rows`.
SettledRate settle_rate(const std::function<RateStep(const Matrix&)>& step, Matrix start,
                        double rows, double rival);

}  // namespace stemcrown::traits
