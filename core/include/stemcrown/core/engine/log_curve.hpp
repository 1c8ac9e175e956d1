#pragma once

#include <functional>
#include <vector>

#include "stemcrown/core/engine/panel.hpp"

namespace stemcrown {

/// The relative error that rounding leaves in a curve that many integrals have built. In a large
/// clade, whose logs run into the millions, it exceeds the tolerance, and refining cannot help.
inline constexpr double kRoundingNoise = 2e-14;

/// The log of a non-negative function of age, as polynomial pieces in increasing order. The
/// function is zero where there is no piece. An absolute error here is a relative error in the
/// function, however small that is: what is negligible at one node can dominate at an ancestor.
struct LogCurve {
  struct Piece {
    double low;
    double high;
    panel::Series series;   ///< In x = (age - low) / (high - low).
    bool constant = false;  ///< Only a constant piece may reach to infinity.
  };

  std::vector<Piece> pieces;
  /// The first piece has the further term power * log(x): the function starts like a power.
  double power = 0;

  /// The value at `age`, from the left where the curve jumps.
  double at(double age) const;
  /// The index of the first piece that reaches `age`, or the number of pieces.
  std::size_t find(double age) const;
  /// The age at which an increasing curve takes `value`.
  double invert(double value) const;
  /// Appends a constant piece, or lengthens the last one.
  void extend(double low, double high, double value);
  /// Joins neighbouring pieces where one polynomial serves both.
  void coarsen(double tolerance);
};

/// A log function, asked for its value at low + offset: it may avoid rounding that sum.
using LogFunction = std::function<double(double low, double offset)>;

/// Approximates `function` between the first and the last of the increasing `cuts`, which hold
/// every age where it is not smooth. It starts like (age - cuts[0])^power.
LogCurve fit_log_curve(const LogFunction& function, const std::vector<double>& cuts, double power,
                       double tolerance);

/// `low`, `high`, and those of `inner` that lie between them, in order and without repeats.
std::vector<double> cuts_between(double low, double high, std::vector<double> inner);

}  // namespace stemcrown
