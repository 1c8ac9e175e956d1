#include "output/fields.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <unordered_set>

namespace stemcrown::fields {

void append_exact(std::string& out, double value) {
  if (std::isnan(value)) {
    out += "NaN";
  } else if (std::isinf(value)) {
    out += value > 0 ? "Infinity" : "-Infinity";
  } else {
    std::array<char, 32> text;
    out.append(text.data(), std::to_chars(text.begin(), text.end(), value).ptr - text.data());
  }
}

void append_rounded(std::string& out, double value, int digits) {
  if (!std::isfinite(value)) return append_exact(out, value);
  std::array<char, 32> buffer;
  const std::string_view text(
      buffer.data(),
      std::to_chars(buffer.begin(), buffer.end(), value, std::chars_format::general, digits).ptr);
  out += text;
  if (std::ranges::none_of(text, [](char c) { return c == '.' || c == 'e'; })) out += ".0";
}

std::string replace_unsafe(std::string_view text, std::string_view unsafe, char replacement) {
  const auto is_unsafe = [&](char c) {
    return static_cast<unsigned char>(c) < ' ' || c == '\x7f' ||
           unsafe.find(c) != std::string_view::npos;
  };
  std::string safe(text);
  std::ranges::replace_if(safe, is_unsafe, replacement);
  return safe;
}

std::vector<std::string> distinct_safe_names(std::span<const std::string> names,
                                             std::string (*make_safe)(std::string_view)) {
  std::vector<std::string> safe;
  std::vector<std::size_t> unsettled;
  std::unordered_set<std::string> taken;
  for (const std::string& name : names) {
    safe.push_back(make_safe(name));
    if (safe.back() != name || !taken.insert(name).second) unsettled.push_back(safe.size() - 1);
  }
  for (const std::size_t i : unsettled) {
    const std::string stem = safe[i];
    for (int number = 2; !taken.insert(safe[i]).second; ++number) {
      safe[i] = stem + '_' + std::to_string(number);
    }
  }
  return safe;
}

std::string quote_if_needed(std::string_view name) {
  const auto is_letter = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
  };
  const auto is_plain = [&](char c) { return is_letter(c) || (c >= '0' && c <= '9') || c == '.'; };
  if (!name.empty() && is_letter(name[0]) && std::ranges::all_of(name, is_plain)) {
    return std::string(name);
  }
  std::string quoted = "'";
  for (const char c : name) quoted.append(c == '\'' ? 2 : 1, c);
  return quoted + '\'';
}

}  // namespace stemcrown::fields
