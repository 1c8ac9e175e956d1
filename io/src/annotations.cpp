#include "annotations.hpp"

#include <algorithm>

#include "stemcrown/io/scanner.hpp"

namespace stemcrown::reading {
namespace {

Annotation to_annotation(std::string_view entry) {
  Annotation annotation;
  annotation.value = entry;
  if (const std::size_t sign = entry.find_first_of("=\"'<>");
      sign != std::string_view::npos && sign > 0 && entry[sign] == '=') {
    annotation.name = trim(entry.substr(0, sign));
    annotation.value = trim(entry.substr(sign + 1));
  }
  for (const char c : annotation.name) {
    if (is_letter(c) || is_digit(c)) annotation.key += to_upper(c);
  }
  std::string_view& value = annotation.value;
  // FigTree keeps the quotes that a label had, inside its own.
  while (value.size() > 1 && (value[0] == '"' || value[0] == '\'') && value.back() == value[0])
    value = trim(value.substr(1, value.size() - 2));
  return annotation;
}

/// The bytes up to the first separator that is outside brackets and quotes.
std::size_t annotation_bytes(std::string_view text) {
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"' || (c == '\'' && i > 0 && text[i - 1] == '=')) {
      if (const std::size_t close = text.find(c, i + 1); close != std::string_view::npos) i = close;
    } else if (c == '(' || c == '{') {
      ++depth;
    } else if (c == ')' || c == '}') {
      depth = std::max(depth - 1, 0);
    } else if (c == '&' || (depth == 0 && (c == ',' || c == ':' || c == ';'))) {
      return i;
    }
  }
  return text.size();
}

}  // namespace

std::vector<Annotation> split_annotations(std::string_view comments) {
  std::vector<Annotation> annotations;
  while (!comments.empty()) {
    const std::size_t bytes = annotation_bytes(comments);
    if (const std::string_view entry = trim(comments.substr(0, bytes)); !entry.empty())
      annotations.push_back(to_annotation(entry));
    comments.remove_prefix(std::min(bytes + 1, comments.size()));
  }
  return annotations;
}

}  // namespace stemcrown::reading
