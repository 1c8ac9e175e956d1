#include "stemcrown/io/scanner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/locale/utf.hpp>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include "stemcrown/core/error.hpp"

namespace stemcrown::reading {
namespace {

struct QuotePair {
  std::string_view open;
  std::string_view close;
};

// Word processors, and text copied from a manual, have curly quotes.
constexpr std::array<QuotePair, 5> kQuotePairs{
    {{"'", "'"}, {"\"", "\""}, {"‘", "’"}, {"’", "’"}, {"“", "”"}}};

const QuotePair* opening_quote(std::string_view text) {
  const auto* pair =
      std::ranges::find_if(kQuotePairs, [&](const auto& q) { return text.starts_with(q.open); });
  return pair == kQuotePairs.end() ? nullptr : pair;
}

/// The bytes of the first character; 0 if it is not UTF-8 or is a control character.
std::size_t printable_bytes(std::string_view text) {
  namespace utf = boost::locale::utf;
  const char* next = text.data();
  const utf::code_point c = utf::utf_traits<char>::decode(next, text.data() + text.size());
  return c == utf::illegal || c == utf::incomplete || c < ' ' ? 0 : next - text.data();
}

std::string_view trim_front(std::string_view text) {
  while (!text.empty() && (is_space(text.front()) || text.starts_with(kNoBreakSpace))) {
    text.remove_prefix(is_space(text.front()) ? 1 : kNoBreakSpace.size());
  }
  return text;
}

}  // namespace

std::string to_upper(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = to_upper(c);
  return upper;
}

std::string_view trim(std::string_view text) {
  text = trim_front(text);
  while (!text.empty() && (is_space(text.back()) || text.ends_with(kNoBreakSpace))) {
    text.remove_suffix(is_space(text.back()) ? 1 : kNoBreakSpace.size());
  }
  return text;
}

std::string_view take_word(std::string_view& text) {
  text = trim_front(text);
  const std::string_view word(text.begin(), std::ranges::find_if(text, is_space));
  text.remove_prefix(word.size());
  return word;
}

bool starts_with_number(std::string_view text) {
  text = trim_front(text);
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  if (text.starts_with('.')) text.remove_prefix(1);
  return !text.empty() && is_digit(text.front());
}

std::optional<double> to_number(std::string_view text) {
  if (!starts_with_number(text)) return std::nullopt;
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<std::size_t> to_count(std::string_view text) {
  if (text.empty() || !std::ranges::all_of(text, is_digit)) return std::nullopt;
  std::size_t value = std::numeric_limits<std::size_t>::max();  // Kept if out of range.
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kShownBytes = 60;
  std::string shown;
  while (!text.empty() && shown.size() < kShownBytes) {
    const std::size_t bytes = printable_bytes(text);
    shown += bytes > 0 ? std::string(text.substr(0, bytes))
                       : fmt::format("\\x{:02X}", static_cast<unsigned char>(text.front()));
    text.remove_prefix(std::max<std::size_t>(bytes, 1));
  }
  return fmt::format("\"{}{}\"", shown, text.empty() ? "" : "...");
}

Scanner::Scanner(std::string_view text, std::string source)
    : text_(text), rest_(text), source_(std::move(source)) {
  if (text.size() > kMaxFileBytes) {
    fail(text, fmt::format("the text is longer than the limit of {} bytes.", kMaxFileBytes));
  }
}

std::string_view Scanner::take(std::size_t bytes) {
  const std::string_view taken = rest_.substr(0, bytes);
  rest_.remove_prefix(taken.size());
  return taken;
}

std::string_view Scanner::take_line() {
  const std::string_view line = take(rest_.find('\n'));
  accept('\n');
  return line;
}

bool Scanner::accept(char c) {
  if (!rest_.starts_with(c)) return false;
  rest_.remove_prefix(1);
  return true;
}

void Scanner::skip_space() { rest_ = trim_front(rest_); }

std::string_view Scanner::skip_filler() {
  const std::string_view start = rest_;
  for (skip_space(); peek() == '['; skip_space()) take_comment();
  return since(start);
}

std::string_view Scanner::take_comment() {
  std::size_t depth = 0;
  for (std::size_t i = 0; i < rest_.size(); ++i) {
    if (rest_[i] == '[') ++depth;
    if (rest_[i] == ']' && --depth == 0) return take(i + 1).substr(1, i - 1);
  }
  fail(rest_, "this comment is never closed. Add its ']'.");
}

bool Scanner::at_quote() const { return opening_quote(rest_) != nullptr; }

std::string Scanner::take_quoted() {
  const std::string_view start = rest_;
  const auto [open, close] = *opening_quote(rest_);
  take(open.size());
  std::string content;
  while (!done() && peek() != '\n') {
    if (rest_.starts_with(close)) {
      take(close.size());
      if (!rest_.starts_with(close)) return content;
    }
    content += take(1);
  }
  fail(start, "this quote is not closed on its line. Close it; inside quotes, write ' as ''.");
}

TextPosition Scanner::position(std::string_view place) const {
  const std::size_t offset = place.data() - text_.data();
  if (offset < located_offset_) {
    // Back to the start of the line of `place`, not of the text, which may have many blocks.
    const std::size_t line_start = text_.substr(0, offset).rfind('\n') + 1;
    const auto lines = std::ranges::count(text_.substr(offset, located_offset_ - offset), '\n');
    located_ = {located_.line - static_cast<int>(lines), 1};
    located_offset_ = line_start;
  }
  for (; located_offset_ < offset; ++located_offset_) {
    const char c = text_[located_offset_];
    if (c == '\n') {
      located_ = {located_.line + 1, 1};
    } else if (!continues_character(c)) {
      ++located_.column;
    }
  }
  return located_;
}

std::string Scanner::describe(std::string_view place) const {
  return describe_place(source_, position(place));
}

void Scanner::fail(std::string_view place, std::string_view problem) const {
  throw InputError(fmt::format("{}: {}", describe(place), problem));
}

void Scanner::fail_expecting(std::string_view wanted) const {
  std::string_view ahead = rest_;
  const std::string_view word = take_word(ahead);
  if (word.empty()) {
    fail(rest_, fmt::format("expected {}, but the text ends. Is it cut short?", wanted));
  }
  fail(word, fmt::format("expected {}, but found {}.", wanted, excerpt(word)));
}

void Scanner::check_name(std::string_view name, std::string_view place) const {
  if (name.size() > kMaxNameBytes) {
    fail(place, fmt::format("the name {} is longer than the limit of {} bytes. Shorten it.",
                            excerpt(name), kMaxNameBytes));
  }
  for (std::string_view left = name; !left.empty();) {
    const std::size_t bytes = printable_bytes(left);
    if (bytes == 0) {
      const bool control = static_cast<unsigned char>(left.front()) < ' ';
      fail(place, fmt::format("the name {} {}", excerpt(name),
                              control ? "holds a tab or another control character. Remove it."
                                      : "is not valid UTF-8. Save the file as UTF-8."));
    }
    left.remove_prefix(bytes);
  }
}

}  // namespace stemcrown::reading
