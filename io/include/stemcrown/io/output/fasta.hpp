#pragma once

#include <string>

#include "stemcrown/core/alignment.hpp"

namespace stemcrown {

/// One line per sequence. Each column is written as many times as its weight, if there are
/// weights. Throws InputError if one is not a whole number.
std::string to_fasta(const Alignment& alignment);

}  // namespace stemcrown
