#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "stemcrown/io/text_file.hpp"

/// What the readers share. None of it depends on the locale.
namespace stemcrown::reading {

/// Text copied from a web page has these for spaces.
inline constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

constexpr bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\f'; }
constexpr bool is_space(char c) { return is_blank(c) || c == '\n'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr char to_upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 32) : c; }
constexpr bool is_letter(char c) { return to_upper(c) >= 'A' && to_upper(c) <= 'Z'; }
/// Whether a byte is one of the later ones of a UTF-8 character.
constexpr bool continues_character(char c) { return (c & 0xC0) == 0x80; }

std::string to_upper(std::string_view text);
std::string_view trim(std::string_view text);
/// Removes the first word, and the space before it, from `text`.
std::string_view take_word(std::string_view& text);

/// Whether a number, possibly signed, comes first after any space.
bool starts_with_number(std::string_view text);
/// The whole of `text` as a finite number.
std::optional<double> to_number(std::string_view text);
/// The whole of `text` as digits. A count too large for the type gives its largest value.
std::optional<std::size_t> to_count(std::string_view text);

/// Input for a message: in quotes, shortened, and valid UTF-8.
std::string excerpt(std::string_view text);

/// A position that moves through a text, and the messages that point into it. Places are given as
/// views of the text; asking for them in ascending order takes linear time in all.
class Scanner {
 public:
  Scanner(std::string_view text, std::string source);

  const std::string& source() const { return source_; }
  std::string_view rest() const { return rest_; }
  bool done() const { return rest_.empty(); }
  char peek() const { return done() ? '\0' : rest_.front(); }
  void move_to(std::string_view place) { rest_ = text_.substr(place.data() - text_.data()); }
  /// The text from `place` up to here.
  std::string_view since(std::string_view place) const { return {place.data(), rest_.data()}; }

  std::string_view take(std::size_t bytes);
  /// Without its line end.
  std::string_view take_line();
  bool accept(char c);
  void skip_space();
  /// Skips space and comments, and returns them.
  std::string_view skip_filler();
  /// At '[': what the comment holds, nested comments included.
  std::string_view take_comment();
  bool at_quote() const;
  /// At a quote: what the quotes hold. A doubled quote stands for itself.
  std::string take_quoted();

  TextPosition position(std::string_view place) const;
  std::string describe(std::string_view place) const;
  /// Throws InputError.
  [[noreturn]] void fail(std::string_view place, std::string_view problem) const;
  /// Fails with "expected `wanted`, but found" what comes next.
  [[noreturn]] void fail_expecting(std::string_view wanted) const;
  /// Fails unless `name` is short, printable UTF-8.
  void check_name(std::string_view name, std::string_view place) const;

 private:
  std::string_view text_;
  std::string_view rest_;
  std::string source_;
  mutable std::size_t located_offset_ = 0;
  mutable TextPosition located_;
};

}  // namespace stemcrown::reading
