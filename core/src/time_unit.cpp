#include "stemcrown/core/time_unit.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <string>

namespace stemcrown {
namespace {

struct TimeWord {
  std::string_view word;
  double factor;
};

constexpr auto kTimePrefixes = std::to_array<TimeWord>({{"", 1},
                                                        {"k", 1e3},
                                                        {"kilo", 1e3},
                                                        {"thousand", 1e3},
                                                        {"thousandsof", 1e3},
                                                        {"m", 1e6},
                                                        {"million", 1e6},
                                                        {"millionsof", 1e6},
                                                        {"g", 1e9},
                                                        {"b", 1e9},
                                                        {"billion", 1e9},
                                                        {"billionsof", 1e9}});
constexpr auto kYearWords =
    std::to_array<std::string_view>({"a", "y", "ya", "yr", "yrs", "year", "years"});

}  // namespace

std::optional<double> years_in(std::string_view unit) {
  std::string text(unit);
  std::erase_if(text, [](char c) { return c == ' ' || c == '_'; });
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  double count = 1;
  const char* end = text.data() + text.size();
  std::string word(std::from_chars(text.data(), end, count).ptr, end);
  if (!(count > 0) || !std::isfinite(count)) return std::nullopt;
  std::erase(word, '.');
  if (word == "bp") return count;
  for (const std::string_view ending : {"ago", "bp", "beforepresent"}) {
    if (word.ends_with(ending)) word.resize(word.size() - ending.size());
  }
  for (const auto& [prefix, factor] : kTimePrefixes) {
    if (word.starts_with(prefix) && std::ranges::count(kYearWords, word.substr(prefix.size())) > 0)
      return count * factor;
  }
  return std::nullopt;
}

}  // namespace stemcrown
