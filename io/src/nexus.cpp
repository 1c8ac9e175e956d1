#include "nexus.hpp"

#include <algorithm>
#include <array>

namespace stemcrown::reading {
namespace {

/// Stray text between blocks is common, but these commands are too weighty to pass for it.
bool is_stray_command(std::string_view word, std::string_view rest) {
  constexpr auto kWeighty =
      std::to_array<std::string_view>({"CALIBRATE", "TIPCALIBRATION", "CONSTRAINT", "EXCLUDE",
                                       "INCLUDE", "EXSET", "WTSET", "DELETE"});
  return std::ranges::count(kWeighty, word) > 0 &&
         rest.substr(0, rest.find('\n')).find(';') != std::string_view::npos;
}

}  // namespace

bool enter_nexus(Scanner& in) {
  constexpr std::string_view kMagic = "#NEXUS";
  constexpr std::string_view kBegin = "BEGIN ";
  const std::string_view start = in.rest();
  for (in.skip_space(); !in.done() && in.peek() != '(' && in.peek() != '>'; in.skip_space()) {
    if (to_upper(in.rest().substr(0, kMagic.size())) == kMagic) {
      in.take(kMagic.size());
      return true;
    }
    const std::string_view line = in.take_line();
    if (to_upper(line.substr(0, kBegin.size())) == kBegin && line.find(';') != line.npos) {
      in.move_to(line);
      return true;
    }
  }
  in.move_to(start);
  return false;
}

bool NexusCommands::next() {
  for (in_.skip_filler(); !in_.done(); in_.skip_filler()) {
    place_ = in_.rest();
    command_ = to_upper(take_bare_word());
    if (command_ == "BEGIN") {
      block_ = to_upper(word("the name of a block"));
      if (!accept(';')) in_.fail_expecting("a ';' after the name of the block");
    } else if (command_ == "END" || command_ == "ENDBLOCK") {
      block_.clear();
    } else if (block_.empty() && command_.starts_with('#')) {
      in_.take_line();
    } else if (block_.empty() ? is_stray_command(command_, in_.rest()) : command_ != ";") {
      return true;
    }
  }
  return false;
}

std::string_view NexusCommands::take_bare_word() {
  const std::string_view rest = in_.rest();
  const std::string_view bare(rest.begin(), std::ranges::find_if(rest, [](char c) {
                                return is_space(c) || c == ';' || c == ',' || c == '=' || c == '[';
                              }));
  return trim(in_.take(std::max<std::size_t>(bare.size(), 1)));
}

bool NexusCommands::accept(char c) {
  in_.skip_filler();
  return in_.accept(c);
}

std::string NexusCommands::word(std::string_view wanted) {
  in_.skip_filler();
  if (in_.done() || in_.peek() == ';') in_.fail_expecting(wanted);
  return in_.at_quote() ? in_.take_quoted() : std::string(take_bare_word());
}

std::string NexusCommands::name(std::string_view wanted) {
  in_.skip_filler();
  const std::string_view start = in_.rest();
  if (in_.peek() == ',' || in_.peek() == '=') in_.fail_expecting(wanted);
  std::string text = word(wanted);
  in_.check_name(text, start);
  return text;
}

void NexusCommands::skip() {
  while (!accept(';') && !in_.done()) {
    // Quotes in other programs' commands, such as Mesquite's notes, may span lines.
    const char c = in_.peek();
    const std::string_view rest = in_.rest();
    std::size_t end = c == '\'' || c == '"' ? rest.find(c, 1) : std::string_view::npos;
    if (c == '"' && end != std::string_view::npos &&
        rest.substr(0, end).find('\n') != std::string_view::npos)
      end = std::string_view::npos;
    if (end != std::string_view::npos) {
      in_.take(end + 1);
      continue;
    }
    // A quote may open after any of these, as in a tree.
    const auto is_sign = [](char own) {
      return own == '(' || own == ')' || own == ',' || own == '=';
    };
    const auto* stop = std::find_if(rest.begin() + 1, rest.end(), [&](char own) {
      return is_space(own) || is_sign(own) || own == ';' || own == '[';
    });
    in_.take(is_sign(c) ? 1 : stop - rest.begin());
  }
}

}  // namespace stemcrown::reading
