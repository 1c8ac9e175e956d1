#pragma once

#include "stemcrown/traits/fit.hpp"
#include "stemcrown/traits/ridges.hpp"

namespace stemcrown::traits {

/// Names the parameters of a fit that ended at `point`, and gives them standard errors. Those
/// that change along a ridge get no value.
void add_estimates(Fit& fit, const Profile& profile, const std::vector<double>& point,
                   const Ridges& ridges, const Phylogeny& phylogeny, const Family& family,
                   const Labels& labels);

struct FTest {
  double statistic;
  int degrees;
  int residual_degrees;
  double p_value;
  double r_squared;  ///< The share of the smaller model's residual that the term explains.
};

/// Tests `count` predictors from the `first`, for one trait, with the fit's covariance taken as
/// known. Nothing if the traits were not fitted separably and there are several.
std::optional<FTest> test_predictors(const Fit& fit, int trait, int first, int count);

}  // namespace stemcrown::traits
