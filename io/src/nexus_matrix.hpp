#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "nexus.hpp"
#include "raw_alignment.hpp"

namespace stemcrown::reading {

/// What the commands before a MATRIX say about it.
struct MatrixShape {
  std::size_t sequences = 0;  ///< 0 if not given.
  std::size_t sites = 0;
  bool interleaved = false;
};

/// Reads from after the word MATRIX to its ';'. The result has exactly the given shape.
std::vector<RawSequence> read_nexus_matrix(Scanner& in, NexusCommands& commands,
                                           const MatrixShape& shape);

}  // namespace stemcrown::reading
