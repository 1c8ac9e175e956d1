#pragma once

#include <vector>

#include "inputs/tree_input.hpp"

namespace stemcrown {

/// What the NEXUS commands of the config's alignments assume, the tree's own file apart. A file
/// that cannot be read is passed over, as read_data reports it.
std::vector<NexusAssumptions> read_data_assumptions(Config& config);

/// Adds a file's calibrations to those found so far, and checks the rest of what it assumes against
/// the tree and the config.
void apply_assumptions(const NexusAssumptions& file, const TreeInput& input, Config& config,
                       std::vector<Calibration>& calibrations, Problems& problems);

}  // namespace stemcrown
