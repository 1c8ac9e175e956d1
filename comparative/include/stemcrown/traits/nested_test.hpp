#pragma once

#include "stemcrown/traits/fit.hpp"

namespace stemcrown::traits {

struct FittedFamily {
  const Family& family;
  const Data& data;
  const Fit& fit;
};

/// The p-value of `inner` against `outer`, in which it is nested, on the same rows. Not a number if
/// they have as many parameters, or a search did not converge.
///
/// The plain likelihood ratio is far from chi-square with few tips or many traits, since each
/// trait's fitted mean biases the covariance in the same direction. So the test has two steps,
/// whose statistics add: to the outer covariance by restricted likelihoods, and then, with that
/// covariance held, to the outer means by Pillai's trace.
double nested_p_value(const Phylogeny& phylogeny, const FittedFamily& inner,
                      const FittedFamily& outer);

}  // namespace stemcrown::traits
