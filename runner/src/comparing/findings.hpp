#pragma once

#include "results/summary_file.hpp"

namespace stemcrown {

/// The three places in which each part of a comparison says what it found.
struct Findings {
  SummaryFile& summary;
  report::Page page;
  std::string text{};  ///< For the terminal.

  /// A sentence for both the page and the terminal.
  void say(const std::string& sentence) {
    page.paragraph(sentence);
    text += sentence + '\n';
  }
  /// The same for a main result, which the page has at its top.
  void announce(const std::string& sentence) {
    page.headline(sentence);
    text += sentence + '\n';
  }
};

}  // namespace stemcrown
