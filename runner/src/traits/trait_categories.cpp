#include "traits/trait_categories.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/erase.hpp>

namespace stemcrown {
namespace {

bool is_ascii_capital(char c) { return c >= 'A' && c <= 'Z'; }
bool is_ascii_small(char c) { return c >= 'a' && c <= 'z'; }

std::string without_padding(std::string text) {
  // The last two are the no-break and the zero-width space.
  for (const char* space : {" ", "\t", "\r", "\n", "\u00a0", "\u200b"})
    boost::erase_all(text, space);
  if (std::ranges::count(text, '.') == 1 && text.find_first_not_of("0123456789.") == text.npos &&
      text.find_last_not_of('0') == text.find('.'))
    text.erase(text.find('.'));
  return text;
}

// For the Latin letters of Western Europe, and the Greek and Russian ones, in UTF-8.
std::string in_small_letters(std::string text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (is_ascii_capital(text[i])) text[i] += 'a' - 'A';
    const auto lead = static_cast<unsigned char>(text[i]);
    if ((lead & 0xe0U) != 0xc0U || i + 1 == text.size()) continue;
    unsigned code = (lead & 0x1fU) << 6U | (static_cast<unsigned char>(text[i + 1]) & 0x3fU);
    if ((code >= 0xc0 && code <= 0xde && code != 0xd7) || (code >= 0x391 && code <= 0x3a9) ||
        (code >= 0x410 && code <= 0x42f))
      code += 0x20;
    text[i] = static_cast<char>(0xc0U | code >> 6U);
    text[++i] = static_cast<char>(0x80U | (code & 0x3fU));
  }
  return text;
}

// Short, or with a capital inside a word.
bool looks_like_a_code(const std::string& text) {
  return without_padding(text).size() <= 2 || std::ranges::adjacent_find(text, [](char a, char b) {
                                                return is_ascii_small(a) && is_ascii_capital(b);
                                              }) != text.end();
}

}  // namespace

std::map<std::string, std::string> read_categories(const std::vector<std::string>& spellings,
                                                   const Settings& place, Context& context) {
  std::map<std::string, std::map<std::string, int>> alike;
  for (const std::string& own : spellings) ++alike[in_small_letters(without_padding(own))][own];
  std::map<std::string, std::string> categories;
  for (const auto& [key, counts] : alike) {
    const std::string& usual =
        std::ranges::max_element(counts, {}, [](const auto& own) { return own.second; })->first;
    for (const auto& [own, count] : counts) {
      categories[own] = usual;
      if (own == usual) continue;
      if (without_padding(own) != without_padding(usual) &&
          (looks_like_a_code(own) || looks_like_a_code(usual))) {
        place.fail(fmt::format(
            R"("{}" and "{}" differ only in letter case. Spell them alike if they are one )"
            "category, and otherwise rename one",
            own, usual));
      }
      context.warnings.push_back(
          fmt::format(R"({}: "{}" is read as "{}". If they are two categories, rename one)",
                      place.place(), own, usual));
    }
  }
  return categories;
}

}  // namespace stemcrown
