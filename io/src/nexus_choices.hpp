#pragma once

#include <vector>

#include "nexus_directives.hpp"
#include "stemcrown/io/alignment_reader.hpp"

namespace stemcrown::reading {

/// Whether a command, as it stands, leaves out or weights sites.
bool chooses_sites(const Directive& directive);

/// Applies the commands that leave out sites or taxa, or weight sites, and notes what they did.
void apply_choices(const Scanner& in, std::vector<Directive> directives, AlignmentFile& file);

}  // namespace stemcrown::reading
