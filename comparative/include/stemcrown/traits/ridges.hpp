#pragma once

#include "stemcrown/traits/family.hpp"

namespace stemcrown::traits {

/// Directions in a family's chart along which no data on these tips could change the likelihood,
/// such as that from Pagel's lambda to the error when the tips are level.
struct Ridges {
  std::vector<double> point{};  ///< Inside the chart. The directions hold there.
  Matrix directions{};          ///< A column of length 1 for each.

  int count() const { return static_cast<int>(directions.cols()); }
};

/// The chart is that of a Profile with the same arguments. Charts of dozens of coordinates are
/// not searched: there, the information at the fit has to show what is flat.
Ridges find_ridges(const Phylogeny& phylogeny, const Family& family, const Data& data,
                   const Model::Regime& typical);

}  // namespace stemcrown::traits
