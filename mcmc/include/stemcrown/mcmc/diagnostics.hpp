#pragma once

#include <cstddef>
#include <span>

namespace stemcrown {

/// The draws of one quantity: one span per chain, all of one length.
using Traces = std::span<const std::span<const double>>;

/// Traces shorter than this, or with a draw that is not finite, have ESS 0 and infinite R-hat.
inline constexpr std::size_t kMinDrawsToDiagnose = 12;

/// Effective sample sizes are of all chains together.
struct Mixing {
  double ess_bulk;
  double ess_tail;  ///< The lesser of those of the 5% and 95% quantiles.
  double rhat;      ///< The greater of those of the draws and of their distances from the median.
  /// No draw differs from any other. R-hat is then 1 and each ESS is the number of draws: only
  /// the caller can tell a fixed quantity from a chain that never moved.
  bool constant;
};

/// Rank-normalised diagnostics on split chains (Vehtari, Gelman, Simpson, Carpenter and Buerkner
/// 2021, Bayesian Analysis 16:667). Tied draws share their mean rank. One chain is enough.
Mixing diagnose(Traces traces);

struct QuickMixing {
  double ess;
  double rhat;
};

/// The same on the draws as they are, with no sorting, for screening. It misses chains that
/// differ only in spread or in their tails.
QuickMixing diagnose_quickly(Traces traces);

/// Quantiles interpolate between draws, as R's do by default.
struct Summary {
  double mean, sd, median, q025, q975;
  double hpd_low, hpd_high;  ///< The shortest interval that holds at least 95% of the draws.
};

/// Of all chains pooled. Every field is NaN if there is no draw, or one that is not finite.
Summary summarise(Traces traces);

}  // namespace stemcrown
