#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "stemcrown/core/calibration.hpp"

namespace stemcrown {

/// What the commands of a NEXUS file say of the tree and its ages.
struct NexusAssumptions {
  struct Clade {
    enum class Kind {
      kCalibrated,  ///< It must be a clade, and has a calibration.
      kRoot,        ///< The root's calibration. It has no taxa.
      kRequired,    ///< One branch must part its taxa from the others.
      kForbidden,   ///< None may.
    };
    Kind kind = Kind::kRequired;
    std::string command;
    /// Its name and place are always set, and its node never.
    Calibration calibration;
    std::vector<std::string> taxa{};
    std::vector<std::string> others{};  ///< Those that must stay outside it.

    bool is_calibrated() const { return kind == Kind::kCalibrated || kind == Kind::kRoot; }
  };

  std::vector<Clade> clades;
  std::vector<std::string> deleted;  ///< Taxa.
  std::string deleted_place;
  std::string rate_place;  ///< Of a prior on the clock's rate; empty if there is none.
  /// Messages on commands that bear on the ages and cannot be used.
  std::vector<std::string> obstacles;
  std::vector<std::string> notes;

  bool bear_on_ages() const {
    return !clades.empty() || !deleted.empty() || !rate_place.empty() || !obstacles.empty();
  }
};

/// Those of a file of trees or sequences; none if it is not NEXUS.
NexusAssumptions parse_assumptions(std::string_view text, const std::string& source);

}  // namespace stemcrown
