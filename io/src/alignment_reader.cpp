#include "stemcrown/io/alignment_reader.hpp"

#include <fmt/format.h>

#include "nexus.hpp"
#include "raw_alignment.hpp"

namespace stemcrown {
namespace reading {

AlignmentFile read_fasta(Scanner& in, std::optional<Alphabet> alphabet) {
  std::vector<RawSequence> sequences;
  while (!in.done()) {
    const std::string_view line = trim(in.take_line());
    if (line.starts_with('>')) {
      check_alignment_size(in, line, sequences.size() + 1, 0);
      const std::string_view name = trim(line.substr(1));
      sequences.push_back({std::string(trim(name.substr(0, name.find('\t')))), line, {}, 0});
    } else if (!line.starts_with(';') && !line.starts_with('#')) {
      sequences.back().append(line);
    }
  }
  Spelling spelling;
  spelling.alphabet = alphabet;
  AlignmentFile file;
  file.blocks.push_back(finish_alignment(in, sequences, spelling));
  return file;
}

}  // namespace reading

AlignmentFile parse_alignments(std::string_view text, const std::string& source,
                               std::optional<Alphabet> alphabet) {
  reading::Scanner in(text, source);
  if (reading::enter_nexus(in)) return reading::read_nexus_alignments(in, alphabet);
  std::string_view stray;  // Letters above the first '>' would be a sequence lost.
  while (!in.done()) {
    const std::string_view line = reading::trim(in.take_line());
    if (reading::is_phylip_header(line)) {
      in.move_to(line);
      return reading::read_phylip(in, alphabet);
    }
    if (line.starts_with('>')) {
      if (!stray.empty()) in.fail(stray, "a sequence without a name. Put a line >NAME above it.");
      in.move_to(line);
      return reading::read_fasta(in, alphabet);
    }
    const bool remark = line.starts_with(';') || line.starts_with('#');
    if (stray.empty() && !remark && reading::looks_like_sequence(line)) stray = line;
  }
  const std::string_view start = reading::trim(text);
  in.fail(start,
          fmt::format("found no alignment{}. Give FASTA (with lines such as >NAME), PHYLIP "
                      "(with a header such as 7 3331) or NEXUS (starting with #NEXUS).",
                      start.empty() ? " in this empty file"
                                    : " in the text that starts " +
                                          reading::excerpt(start.substr(0, start.find('\n')))));
}

}  // namespace stemcrown
