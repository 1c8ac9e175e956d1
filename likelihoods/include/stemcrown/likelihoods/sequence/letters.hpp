#pragma once

#include <string_view>

#include "stemcrown/core/alignment.hpp"

namespace stemcrown {

/// The letter of each state, in the order of SubstitutionParameters.
constexpr std::string_view state_letters(Alphabet alphabet) {
  return alphabet == Alphabet::kDna ? "ACGT" : "ARNDCQEGHILKMFPSTWYV";
}

}  // namespace stemcrown
