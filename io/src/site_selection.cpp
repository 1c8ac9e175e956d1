#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "nexus_directives.hpp"
#include "stemcrown/core/error.hpp"
#include "stemcrown/io/alignment_reader.hpp"

namespace stemcrown {
namespace reading {
namespace {

class SiteFinder {
 public:
  explicit SiteFinder(const AlignmentFile& file)
      : charsets_(file.charsets),
        states_(charsets_.size(), State::kUnused),
        chosen_(file.blocks.front().weights.size()) {
    // As in PAUP*, a later definition replaces an earlier one.
    for (std::size_t i = 0; i < charsets_.size(); ++i) index_[nexus_key(charsets_[i].name)] = i;
  }

  std::vector<int> find(std::string_view selection) {
    for (const int column : columns_) chosen_[column] = false;
    for (const std::size_t set : entered_) states_[set] = State::kUnused;
    columns_.clear();
    entered_.clear();
    visits_ = 0;
    open_ = {{selection, selection, std::nullopt}};
    if (const auto whole = index_.find(nexus_key(trim(selection))); whole != index_.end()) {
      open_.back().rest = {};  // A name with spaces needs no quotes when it stands alone.
      open_.back().empty = false;
      enter(whole->second);
    }
    while (read_item()) {
    }
    if (!std::ranges::is_sorted(columns_)) std::ranges::sort(columns_);
    return columns_;
  }

 private:
  enum class State { kUnused, kOpen, kDone };

  /// A list that is being read: the selection, or a charset that it leads to.
  struct List {
    std::string_view text;
    std::string_view rest;
    std::optional<std::size_t> charset;
    bool empty = true;
  };

  bool read_item() {
    List& list = open_.back();
    while (accept(',')) {
    }
    if (list.rest.empty()) {
      if (list.empty) fail("no site is listed. Write sites such as 1-300 or 3-.\\3.");
      if (!list.charset) return false;
      states_[*list.charset] = State::kDone;
      open_.pop_back();
      return true;
    }
    list.empty = false;
    const std::string_view before = list.rest;
    const std::string_view name = take_name();
    if (const auto set = index_.find(nexus_key(name)); set != index_.end() && !to_count(name)) {
      enter(set->second);
    } else if (to_upper(name) == "ALL") {
      choose(1, chosen_.size(), 1);
    } else if (name.find_first_not_of("0123456789.-\\/") == std::string_view::npos) {
      list.rest = before;
      read_range();
    } else {
      fail_unknown(name);
    }
    return true;
  }

  bool accept(char c) {
    std::string_view& rest = open_.back().rest;
    rest = trim(rest);
    if (!rest.starts_with(c)) return false;
    rest.remove_prefix(1);
    return true;
  }

  std::string_view take_name() {
    const bool quoted = accept('\'');
    std::string_view& rest = open_.back().rest;
    const std::string_view name = rest.substr(0, rest.find_first_of(quoted ? "'" : ", \t\r\n\f"));
    rest.remove_prefix(name.size());
    if (quoted && !accept('\'')) fail("a quote is not closed. Close it.");
    return name;
  }

  std::size_t take_count(std::string_view wanted) {
    std::string_view& rest = open_.back().rest;
    rest = trim(rest);
    const std::string_view digits(rest.begin(), std::ranges::find_if_not(rest, is_digit));
    const std::size_t count = to_count(digits).value_or(0);
    if (count == 0) fail(fmt::format("expected {} at {}.", wanted, excerpt(rest)));
    rest.remove_prefix(digits.size());
    return count;
  }

  std::size_t take_site() {
    if (accept('.')) return chosen_.size();
    const std::size_t site = take_count("a site (from 1, or '.' for the last)");
    if (site > chosen_.size()) {
      fail(fmt::format("site {} is past the last, {}. Correct it.", site, chosen_.size()));
    }
    return site;
  }

  void read_range() {
    const std::size_t first = take_site();
    std::size_t last = first;
    std::size_t step = 1;
    if (accept('-')) {
      last = take_site();
      if (accept('\\') || accept('/')) step = take_count("a positive step");
    }
    const char* const next = open_.back().rest.data();
    if (!open_.back().rest.empty() && *next != ',' && !is_space(*next) && !is_space(next[-1])) {
      fail(fmt::format("unexpected {}. Write a range as 1-300 or 3-.\\3.",
                       excerpt(open_.back().rest)));
    }
    if (last < first) fail(fmt::format("{}-{} runs backwards. Swap its ends.", first, last));
    choose(first, last, std::min(step, chosen_.size()));
  }

  void choose(std::size_t first, std::size_t last, std::size_t step) {
    constexpr std::size_t kMostRepeats = 20;
    visits_ += (last - first) / step + 1;
    if (visits_ > kMostRepeats * chosen_.size()) {
      fail(fmt::format("sites are listed over {} times each. Remove the repeats.", kMostRepeats));
    }
    for (std::size_t site = first; site <= last; site += step) {
      if (!chosen_[site - 1]) columns_.push_back(static_cast<int>(site - 1));
      chosen_[site - 1] = true;
    }
  }

  void enter(std::size_t set) {
    if (states_[set] == State::kOpen) {
      fail(fmt::format("{} is defined by itself. List its sites.", excerpt(charsets_[set].name)));
    }
    if (states_[set] == State::kDone) return;
    states_[set] = State::kOpen;
    entered_.push_back(set);
    open_.push_back({charsets_[set].definition, charsets_[set].definition, set});
  }

  [[noreturn]] void fail_unknown(std::string_view name) const {
    std::vector<std::string> names(charsets_.size());
    std::ranges::transform(charsets_, names.begin(), &CharacterSet::name);
    const std::string guess = nearest_word(name, names);
    std::string advice = "Write sites such as 1-300 or 3-.\\3.";
    if (!names.empty()) advice = fmt::format("The charsets are {}.", short_list(names));
    if (!guess.empty()) advice = fmt::format("Did you mean {}?", excerpt(guess));
    fail(fmt::format("{} is neither a range of sites nor a charset. {}", excerpt(name), advice));
  }

  [[noreturn]] void fail(std::string_view problem) const {
    const List& list = open_.back();
    if (!list.charset) throw InputError(fmt::format("sites {}: {}", excerpt(list.text), problem));
    const CharacterSet& set = charsets_[*list.charset];
    throw InputError(fmt::format("{}: charset {}: {}", set.place, excerpt(set.name), problem));
  }

  const std::vector<CharacterSet>& charsets_;
  std::unordered_map<std::string, std::size_t> index_;
  std::vector<State> states_;
  std::vector<List> open_;
  std::vector<bool> chosen_;
  std::vector<int> columns_;  // These two say what the next selection must undo.
  std::vector<std::size_t> entered_;
  std::size_t visits_ = 0;
};

}  // namespace
}  // namespace reading

SiteSearch site_search(const AlignmentFile& file) {
  return [&file, finder = reading::SiteFinder(file)](std::string_view selection) mutable {
    if (file.site_patterns || (file.blocks.size() != 1 && file.kinds.empty())) {
      throw InputError(fmt::format(
          "sites {}: cannot choose sites in a file of {}. Give one plain alignment instead.",
          reading::excerpt(selection),
          file.site_patterns ? "site patterns, which has lost their order" : "several alignments"));
    }
    return finder.find(selection);
  };
}

std::vector<int> find_sites(const AlignmentFile& file, std::string_view selection) {
  return site_search(file)(selection);
}

Alignment select_sites(const Alignment& alignment, std::span<const int> given) {
  std::vector<int> columns(given.begin(), given.end());
  std::erase_if(columns, [&](int column) { return alignment.weights[column] == 0; });
  Alignment part{alignment.alphabet, alignment.names, {}, {}, {}, alignment.state_sets};
  for (const std::string& row : alignment.rows) {
    std::string& letters = part.rows.emplace_back(columns.size(), '-');
    std::ranges::transform(columns, letters.begin(), [&](int column) { return row[column]; });
  }
  for (const int column : columns) {
    part.weights.push_back(alignment.weights[column]);
    if (!alignment.ordered.empty()) part.ordered.push_back(alignment.ordered[column]);
  }
  return part;
}

}  // namespace stemcrown
