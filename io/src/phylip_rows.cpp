#include "phylip_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace stemcrown::reading {
namespace {

constexpr std::size_t kStrictNameBytes = 10;

std::size_t phylip_name_bytes(std::string_view line, NameRule rule) {
  if (rule == NameRule::kTenColumns) return std::min(kStrictNameBytes, line.size());
  std::size_t end = trim(line).data() - line.data();
  for (; end < line.size(); ++end) {
    const bool lone_space = line[end] == ' ' && end + 1 < line.size() && !is_blank(line[end + 1]);
    if (is_blank(line[end]) && !(rule == NameRule::kTwoBlanks && lone_space)) break;
  }
  return end;
}

/// Some programs end each line with the number of its last site.
std::string_view without_site_number(std::string_view letters) {
  letters = trim(letters);
  const std::size_t last = letters.find_last_not_of("0123456789");
  return last != std::string_view::npos && is_blank(letters[last]) ? trim(letters.substr(0, last))
                                                                   : letters;
}

/// Whether ten columns take a short name, a blank and the first bases of its sequence.
bool cuts_into_sequence(const RawSequence& sequence) {
  const std::size_t blank = sequence.name.find_last_of(" \t");
  return blank != std::string::npos &&
         sequence.name.find_first_not_of("ACGTUNacgtun-?.", blank + 1) == std::string::npos &&
         !sequence.pieces.empty() &&
         sequence.pieces.front().data() == sequence.place.data() + kStrictNameBytes;
}

class PhylipRowReader {
 public:
  PhylipRowReader(std::string_view text, std::size_t count, std::size_t sites, NameRule rule)
      : rest_(text), count_(count), sites_(sites), rule_(rule) {}

  PhylipRows read(bool interleaved) {
    if (interleaved) {
      read_interleaved();
    } else {
      read_sequential();
    }
    // Otherwise a header that gives too few sites could be met by lengthening the names.
    if (rule_ == NameRule::kTenColumns && !rows_.sequences.empty() &&
        std::ranges::all_of(rows_.sequences, cuts_into_sequence)) {
      refuse_length(rows_.sequences.front());
      rows_.plausible = 0;
    }
    rows_.end = rest_;
    return std::move(rows_);
  }

 private:
  /// The next line that has text; empty at the end of the block.
  std::string_view next_line() {
    while (!rest_.empty()) {
      const std::string_view line = rest_.substr(0, rest_.find('\n'));
      if (is_phylip_header(line) || trim(line).starts_with("//")) break;
      rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
      if (!trim(line).empty()) return line;
    }
    return {};
  }

  /// The letters on the next line. PAML numbers its interleaved blocks on lines of their own.
  std::string_view next_letters() {
    std::string_view line = next_line();
    while (to_count(trim(line))) line = next_line();
    return without_site_number(line);
  }

  bool start_sequence() {
    const std::string_view line = next_line();
    if (line.empty()) {
      rows_.problem = fmt::format(
          "found {} sequences, but the header gives {}. Correct the header, or check whether the "
          "file is cut short.",
          rows_.sequences.size(), count_);
      rows_.problem_place = rest_;
      return false;
    }
    const std::size_t split = phylip_name_bytes(line, rule_);
    rows_.sequences.push_back({std::string(trim(line.substr(0, split))), line, {}, 0});
    rows_.sequences.back().append(without_site_number(line.substr(split)));
    return true;
  }

  void read_sequential() {
    while (rows_.sequences.size() < count_ && start_sequence()) {
      RawSequence& sequence = rows_.sequences.back();
      while (sequence.sites < sites_) {
        const std::string_view letters = next_letters();
        if (letters.empty() || sequence.sites + count_letters(letters) > sites_) break;
        sequence.append(letters);
      }
      if (sequence.sites != sites_) return refuse_length(sequence);
      ++rows_.plausible;
    }
  }

  void read_interleaved() {
    while (rows_.sequences.size() < count_ && start_sequence()) {
    }
    auto& sequences = rows_.sequences;
    if (sequences.empty()) return;
    const auto is_full = [&](const RawSequence& sequence) { return sequence.sites >= sites_; };
    for (bool more = rows_.problem.empty(); more && std::ranges::none_of(sequences, is_full);) {
      for (RawSequence& sequence : sequences) {
        const std::string_view letters = next_letters();
        more = !letters.empty();
        if (!more) break;
        sequence.append(without_repeated_name(letters, sequence.name));
      }
    }
    const auto wrong =
        std::ranges::find_if(sequences, [&](const auto& s) { return s.sites != sites_; });
    if (rows_.problem.empty() && wrong != sequences.end()) refuse_length(*wrong);
    const auto count = [&](std::size_t sites) {
      return sites == 0 ? 0 : std::ranges::count(sequences, sites, &RawSequence::sites);
    };
    // Equal lengths suggest that the layout is right and the header wrong.
    rows_.plausible = std::max(count(sites_), count(sequences.front().sites) - 1);
  }

  /// Some programs repeat the names in every block. A name that could be letters is left alone.
  static std::string_view without_repeated_name(std::string_view line, const std::string& name) {
    const bool repeated = line.size() > name.size() && line.starts_with(name) &&
                          is_blank(line[name.size()]) && !looks_like_sequence(name) &&
                          std::ranges::any_of(name, [](char c) { return c != '-' && c != '.'; });
    return repeated ? line.substr(name.size()) : line;
  }

  void refuse_length(const RawSequence& sequence) {
    rows_.problem = fmt::format(
        "the sequence {} has {} sites, but the header gives {}. Correct one of them; a name that "
        "holds a space needs two spaces after it.",
        excerpt(sequence.name), sequence.sites, sites_);
    rows_.problem_place = sequence.place;
    if (const std::size_t at = sequence.place.find(kNoBreakSpace); at != std::string_view::npos) {
      rows_.problem = "this is a non-breaking space. Replace them all with ordinary spaces.";
      rows_.problem_place = sequence.place.substr(at);
    }
  }

  std::string_view rest_;
  std::size_t count_;
  std::size_t sites_;
  NameRule rule_;
  PhylipRows rows_;
};

}  // namespace

PhylipRows read_phylip_rows(std::string_view text, std::size_t sequences, std::size_t sites,
                            PhylipLayout layout) {
  return PhylipRowReader(text, sequences, sites, layout.names).read(layout.interleaved);
}

}  // namespace stemcrown::reading
