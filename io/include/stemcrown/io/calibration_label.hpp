#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "stemcrown/core/density.hpp"
#include "stemcrown/core/tree.hpp"

namespace stemcrown {

/// A calibration written in a tree in PAML's notation. It has either a density or an age.
struct LabelCalibration {
  int node = kNoNode;
  DensityPtr density;         ///< Null for a fixed age.
  std::string text;           ///< As written.
  std::string place;          ///< File, line and column.
  std::optional<double> age;  ///< For '@a' and '=a'.
};

/// Whether a label is, or seems meant to be, a calibration.
bool looks_like_calibration(std::string_view label);

/// Reads '>a', '<b', '>a<b', '@a', '=a', and B, L, U, G, SN, ST and S2N with MCMCtree's arguments
/// and defaults, in round or curly brackets. `node` is left unset. Throws InputError, starting
/// with `place`, for anything else.
LabelCalibration parse_calibration_label(std::string_view label, const std::string& place);

}  // namespace stemcrown
