#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "stemcrown/io/scanner.hpp"

namespace stemcrown::reading {

/// Whether a line starts with #NEXUS or begins a block, before any starts a tree or a FASTA
/// sequence. If so, moves to where the blocks start.
bool enter_nexus(Scanner& in);

/// Walks through the commands of every block of a NEXUS text, and reads their words.
class NexusCommands {
 public:
  explicit NexusCommands(Scanner& in) : in_(in) {}

  /// Moves past the name of the next command; false at the end of the text. The previous command
  /// must have been read to its ';'.
  bool next();
  /// In upper case.
  const std::string& block() const { return block_; }
  const std::string& command() const { return command_; }
  std::string_view place() const { return place_; }

  /// Moves past `c` if it is next after any filler.
  bool accept(char c);
  /// The next word, quoted or not, or else the next sign, such as '='. Fails at a ';'.
  std::string word(std::string_view wanted);
  /// A word that is fit to be a name.
  std::string name(std::string_view wanted);
  /// Moves past the ';'.
  void skip();

 private:
  std::string_view take_bare_word();

  Scanner& in_;
  std::string block_;
  std::string command_;
  std::string_view place_;
};

}  // namespace stemcrown::reading
