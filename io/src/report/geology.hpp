#pragma once

#include <optional>
#include <string>
#include <vector>

namespace stemcrown::report {

/// The millions of years in a unit such as "Ma", "100 Myr" or "years"; nothing for any other text.
std::optional<double> million_years_in(const std::string& unit);

struct Stratum {
  std::string name;
  double young;
  double old;
  std::string colour;
};

/// The geological epochs, or for a long span the periods, back to `oldest`. Ages are in Ma.
std::vector<Stratum> strata(double oldest);

}  // namespace stemcrown::report
