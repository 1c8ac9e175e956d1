#pragma once

#include "stemcrown/traits/model.hpp"

namespace stemcrown::traits {

/// The principal axes of the Brownian rate matrix (Revell 2009), the largest first.
struct PrincipalAxes {
  Vector variances;
  Matrix vectors;   ///< A row per trait. Each axis has its largest entry positive.
  Matrix loadings;  ///< The evolutionary correlations of the traits with the axes.
  Matrix scores;    ///< A row per row of the data.
};

/// The data have no missing cell. With `standardise`, it uses the evolutionary correlations.
PrincipalAxes principal_axes(const Phylogeny& phylogeny, const Data& data, bool standardise);

}  // namespace stemcrown::traits
