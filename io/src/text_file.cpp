#include "stemcrown/io/text_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <string_view>
#include <system_error>

#include "stemcrown/core/error.hpp"

namespace stemcrown {
namespace {

[[noreturn]] void refuse_text_file(const std::filesystem::path& path, std::string_view why) {
  throw InputError(fmt::format("{}: {}", path.string(), why));
}

[[noreturn]] void refuse_large_file(const std::filesystem::path& path) {
  refuse_text_file(path,
                   fmt::format("the file is larger than the limit of {} GB. Split or thin it.",
                               kMaxFileBytes / 1'000'000'000));
}

void check_file_signature(const std::filesystem::path& path, std::string_view start) {
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    refuse_text_file(path, "the file is UTF-16 text. Save it as UTF-8.");
  }
  constexpr std::array<std::string_view, 5> kArchives{"\x1F\x8B", "PK\x03\x04", "BZh91AY",
                                                      "\xFD\x37zXZ", "\x28\xB5\x2F\xFD"};
  if (std::ranges::any_of(kArchives, [&](auto magic) { return start.starts_with(magic); })) {
    refuse_text_file(path,
                     "the file is compressed, or is an office document. Unpack it, or save it as "
                     "plain text.");
  }
  if (start.starts_with("{\\rtf")) {
    refuse_text_file(path, "the file is rich text (RTF). Save it as plain text.");
  }
}

void normalise_line_ends(std::string& text) {
  std::size_t kept = std::min(text.find('\r'), text.size());
  for (std::size_t i = kept; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] == '\n') continue;
    text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
}

}  // namespace

std::string read_text(const std::filesystem::path& path) {
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) {
    refuse_text_file(path, "this is a directory. Give the path of a file.");
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    refuse_text_file(path, fmt::format("cannot open the file ({}). Check the path.",
                                       std::generic_category().message(errno)));
  }
  std::string text;
  if (const auto size = std::filesystem::file_size(path, error); !error) {  // A pipe has none.
    if (size > kMaxFileBytes) refuse_large_file(path);
    text.reserve(size);
  }
  std::array<char, 1 << 16> buffer{};
  while (file.read(buffer.data(), buffer.size()).gcount() > 0) {
    const std::string_view chunk(buffer.data(), file.gcount());
    if (text.empty()) check_file_signature(path, chunk);
    if (chunk.find('\0') != std::string_view::npos) {
      refuse_text_file(path, "the file is binary or UTF-16. Save it as plain UTF-8 text.");
    }
    if (text.size() + chunk.size() > kMaxFileBytes) refuse_large_file(path);
    text += chunk;
  }
  if (file.bad()) refuse_text_file(path, "reading failed part of the way. Check the disk.");
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  normalise_line_ends(text);
  return text;
}

std::string describe_place(const std::string& source, TextPosition position) {
  return fmt::format("{}, line {}, column {}", source, position.line, position.column);
}

}  // namespace stemcrown
