#include "nexus_matrix.hpp"

#include <fmt/format.h>

#include <unordered_map>
#include <utility>

namespace stemcrown::reading {
namespace {

class NexusMatrixReader {
 public:
  NexusMatrixReader(Scanner& in, NexusCommands& commands, const MatrixShape& shape)
      : in_(in), commands_(commands), shape_(shape) {}

  std::vector<RawSequence> read() {
    while (!commands_.accept(';')) {
      RawSequence& sequence = read_name();
      if (sequence.sites == shape_.sites) fail_too_long(sequence);
      read_line(sequence);
      if (!shape_.interleaved) read_further_lines(sequence);
    }
    for (const RawSequence& sequence : sequences_) check_length(sequence);
    if (sequences_.empty() || (shape_.sequences > 0 && sequences_.size() != shape_.sequences)) {
      in_.fail(commands_.place(),
               fmt::format("the matrix has {} sequences, but NTAX is {}. Correct one of them.",
                           sequences_.size(), shape_.sequences));
    }
    return std::move(sequences_);
  }

 private:
  RawSequence& read_name() {
    const std::string_view place = in_.rest();
    std::string name = commands_.name("the name of a sequence, or the ';' that ends the matrix");
    if (shape_.interleaved) {
      const auto [row, is_new] = rows_.emplace(name, sequences_.size());
      if (!is_new) {
        repeating_ = true;
        return sequences_[row->second];
      }
      if (repeating_) {
        in_.fail(place, fmt::format("{} is not in the first block of the matrix. Spell each name "
                                    "the same way in every block, and use it once in each.",
                                    excerpt(name)));
      }
    }
    check_alignment_size(in_, place, sequences_.size() + 1, 0);
    return sequences_.emplace_back(RawSequence{std::move(name), place, {}, 0});
  }

  /// Reads to the end of the line or of the matrix, or else until the sequence is complete.
  void read_line(RawSequence& sequence) {
    while (!in_.done() && in_.peek() != '\n' && in_.peek() != ';' &&
           sequence.sites < shape_.sites) {
      if (in_.peek() == '[') {
        in_.take_comment();
      } else if (in_.peek() == '{' || in_.peek() == '(') {
        read_set(sequence);
      } else {
        read_letters(sequence);
      }
    }
    if (sequence.sites < shape_.sites) return;
    // A name may follow on the same line, but only after a blank.
    const char next = in_.peek();
    if (!in_.done() && !is_space(next) && next != ';' && next != '[') fail_too_long(sequence);
  }

  void read_letters(RawSequence& sequence) {
    const std::string_view rest = in_.rest();
    std::size_t end = 0;
    for (std::size_t sites = sequence.sites; end < rest.size() && sites < shape_.sites; ++end) {
      const char c = rest[end];
      if (c == '\n' || c == ';' || c == '[' || c == '{' || c == '(') break;
      if (!is_blank(c) && !continues_character(c)) ++sites;
    }
    sequence.append(in_.take(end));
  }

  void read_set(RawSequence& sequence) {
    const std::string_view rest = in_.rest();
    const std::size_t end = rest.find_first_of("(){};\n", 1);
    const char close = rest.front() == '(' ? ')' : '}';
    if (end == std::string_view::npos || rest[end] != close) {
      in_.fail(rest, fmt::format("this set of letters is not closed. Add its '{}'.", close));
    }
    sequence.pieces.push_back(in_.take(end + 1));
    ++sequence.sites;
  }

  void read_further_lines(RawSequence& sequence) {
    for (in_.skip_filler(); sequence.sites < shape_.sites; in_.skip_filler()) {
      if (in_.done() || in_.peek() == ';' || (sequence.sites > 0 && at_next_name(sequence))) {
        check_length(sequence);
      }
      read_line(sequence);
    }
  }

  /// Whether this line has too many letters to go on with the sequence, which must then be short.
  /// Without the test, it would run on into the next name.
  bool at_next_name(const RawSequence& sequence) const {
    const std::string_view line = in_.rest().substr(0, in_.rest().find_first_of("\n;[{("));
    return sequence.sites + count_letters(line) > shape_.sites;
  }

  void check_length(const RawSequence& sequence) const {
    if (sequence.sites == shape_.sites) return;
    in_.fail(sequence.place,
             fmt::format("the sequence {} has {} sites, but NCHAR is {}. Correct one of them{}.",
                         excerpt(sequence.name), sequence.sites, shape_.sites,
                         shape_.interleaved ? "" : ", or add INTERLEAVE to FORMAT if it applies"));
  }

  [[noreturn]] void fail_too_long(const RawSequence& sequence) const {
    in_.fail(in_.rest(),
             fmt::format("the sequence {} goes on past NCHAR={}. Correct one of them, check the "
                         "length of its earlier lines, or quote a name that holds a space.",
                         excerpt(sequence.name), shape_.sites));
  }

  Scanner& in_;
  NexusCommands& commands_;
  MatrixShape shape_;
  std::vector<RawSequence> sequences_;
  std::unordered_map<std::string, std::size_t> rows_;
  bool repeating_ = false;  ///< Whether the first block of an interleaved matrix is over.
};

}  // namespace

std::vector<RawSequence> read_nexus_matrix(Scanner& in, NexusCommands& commands,
                                           const MatrixShape& shape) {
  return NexusMatrixReader(in, commands, shape).read();
}

}  // namespace stemcrown::reading
