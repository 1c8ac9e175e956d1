#include "stemcrown/report/geology.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string.hpp>
#include <charconv>
#include <map>
#include <span>

namespace stemcrown::report {
namespace {

struct Boundary {
  const char* name;
  double start;
  const char* colour;
};

// Ages from the International Chronostratigraphic Chart of 2023.
constexpr std::array<Boundary, 10> kEpochs{{{"Holocene", 0.0117, "#fef2e0"},
                                            {"Pleistocene", 2.58, "#fff2ae"},
                                            {"Pliocene", 5.333, "#ffff99"},
                                            {"Miocene", 23.03, "#ffee44"},
                                            {"Oligocene", 33.9, "#fdc07a"},
                                            {"Eocene", 56, "#fdb46c"},
                                            {"Paleocene", 66, "#fda75f"},
                                            {"Late Cretaceous", 100.5, "#a6d84a"},
                                            {"Early Cretaceous", 145, "#8ccd57"},
                                            {"Late Jurassic", 161.5, "#b3e3ee"}}};
constexpr std::array<Boundary, 19> kPeriods{{
    {"Quaternary", 2.58, "#f9f97f"},       {"Neogene", 23.03, "#ffe619"},
    {"Paleogene", 66, "#fd9a52"},          {"Cretaceous", 145, "#7fc64e"},
    {"Jurassic", 201.4, "#34b2c9"},        {"Triassic", 251.902, "#a568b4"},
    {"Permian", 298.9, "#f06048"},         {"Carboniferous", 358.9, "#67a599"},
    {"Devonian", 419.2, "#cb8c37"},        {"Silurian", 443.8, "#b3e1b6"},
    {"Ordovician", 485.4, "#2aa684"},      {"Cambrian", 538.8, "#7fa056"},
    {"Ediacaran", 635, "#fed96a"},         {"Cryogenian", 720, "#fecc5c"},
    {"Tonian", 1000, "#febf4e"},           {"Mesoproterozoic", 1600, "#fdb462"},
    {"Paleoproterozoic", 2500, "#f76390"}, {"Archean", 4031, "#f0449f"},
    {"Hadean", 4567, "#c0409e"},
}};

}  // namespace

std::optional<double> million_years_in(const std::string& unit) {
  const std::string text = boost::to_lower_copy(boost::erase_all_copy(unit, " "));
  double factor = 1;
  const char* end = text.data() + text.size();
  const std::string word(std::from_chars(text.data(), end, factor).ptr, end);
  const std::map<std::string, double> known{
      {"ma", 1},    {"my", 1},           {"myr", 1},     {"myrs", 1},
      {"mya", 1},   {"millionyears", 1}, {"ga", 1e3},    {"gy", 1e3},
      {"gyr", 1e3}, {"gya", 1e3},        {"bya", 1e3},   {"billionyears", 1e3},
      {"ka", 1e-3}, {"ky", 1e-3},        {"kyr", 1e-3},  {"kya", 1e-3},
      {"yr", 1e-6}, {"year", 1e-6},      {"years", 1e-6}};
  const auto found = known.find(word);
  if (found == known.end() || !(factor > 0)) return std::nullopt;
  return factor * found->second;
}

std::vector<Stratum> strata(double oldest) {
  using Table = std::span<const Boundary>;
  std::vector<Stratum> found;
  double young = 0;
  for (const Boundary& own : oldest <= kEpochs.back().start ? Table(kEpochs) : Table(kPeriods)) {
    if (young < oldest) found.push_back({own.name, young, std::min(own.start, oldest), own.colour});
    young = own.start;
  }
  return found;
}

}  // namespace stemcrown::report
