#pragma once

#include <string>
#include <vector>

namespace stemcrown {

enum class Alphabet { kDna, kProtein };

/// Aligned sequences in upper-case IUPAC letters. DNA has T, never U. A gap or an unknown
/// letter is always '-'.
struct Alignment {
  Alphabet alphabet = Alphabet::kDna;
  std::vector<std::string> names;
  std::vector<std::string> rows;  ///< One per name, all of one length.
  std::vector<double> weights;    ///< How many sites each column stands for.
};

}  // namespace stemcrown
