#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "raw_alignment.hpp"

namespace stemcrown::reading {

/// Where a name ends. A PHYLIP file does not say.
enum class NameRule {
  kFirstBlank,  ///< Relaxed PHYLIP.
  kTwoBlanks,   ///< PAML: at two spaces, a tab or the end of the line.
  kTenColumns,  ///< Strict PHYLIP.
};

struct PhylipLayout {
  NameRule names;
  bool interleaved;
};

/// The outcome of reading the sequences of a block as if they had one layout.
struct PhylipRows {
  std::vector<RawSequence> sequences;
  std::string_view end;  ///< The text after them.
  std::string problem;   ///< Empty if they have exactly the header's counts.
  std::string_view problem_place;
  std::size_t plausible = 0;  ///< How many sequences came out well: ranks the failures.
};

/// Reads from the line after a header, and never past the next header.
PhylipRows read_phylip_rows(std::string_view text, std::size_t sequences, std::size_t sites,
                            PhylipLayout layout);

}  // namespace stemcrown::reading
