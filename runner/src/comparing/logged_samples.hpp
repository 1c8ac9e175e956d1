#pragma once

#include <filesystem>
#include <map>

#include "dating/analysis.hpp"

namespace stemcrown {

/// What the tree prior of a finished run depends on, from its chains' logs.
struct LoggedSamples {
  /// Of the root, the calibrated nodes and stems, and the estimated tree rates.
  LoggedSamples(const Analysis& analysis, const std::filesystem::path& folder);

  /// The bulk ESS of any of the columns.
  double ess(std::span<const double> column) const;

  int chains;
  /// Each column has the chains end to end.
  std::map<int, std::vector<double>> ages;
  std::vector<std::vector<double>> rates;  ///< By free entry of the rate model.
};

Summary summarise_pooled(std::span<const double> samples);

}  // namespace stemcrown
