#pragma once

// Names and numbers as the writers of this folder spell them.

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace stemcrown::fields {

/// The shortest text that reads back as `value`, with Java's NaN, Infinity and -Infinity.
void append_exact(std::string& out, double value);

/// Rounded to `digits` significant digits, and never in the form of an integer: BEAST's tools
/// take an integer for a discrete state.
void append_rounded(std::string& out, double value, int digits);

/// `text` with each control character, and each character in `unsafe`, replaced.
std::string replace_unsafe(std::string_view text, std::string_view unsafe, char replacement = '_');

/// Each name made safe, and numbered if that makes it equal to another. Of two such names, the
/// one that was safe already is kept as it is.
std::vector<std::string> distinct_safe_names(std::span<const std::string> names,
                                             std::string (*make_safe)(std::string_view));

/// As a Newick or NEXUS word: in single quotes unless it is plain and cannot be taken for a number.
std::string quote_if_needed(std::string_view name);

}  // namespace stemcrown::fields
