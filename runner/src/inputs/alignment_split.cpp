#include "inputs/alignment_split.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "stemcrown/core/error.hpp"
#include "stemcrown/likelihoods/sequence/letters.hpp"

namespace stemcrown {
namespace {

[[noreturn]] void refuse_choice(const SiteChoice& choice, const std::string& problem) {
  throw InputError(choice.place + ": " + problem);
}

std::vector<int> chosen_sites(const SiteSearch& search, const SiteChoice& choice) {
  try {
    return search(choice.sites);
  } catch (const InputError& error) {
    refuse_choice(choice, error.what());
  }
}

// Nothing if the sites cannot be used, or are all excluded.
const Alignment* block_holding(const AlignmentFile& file, const std::vector<int>& sites,
                               const SiteChoice& choice) {
  if (file.kinds.empty()) return file.blocks.data();
  const SiteKind kind = file.kinds[sites[0]];
  for (const int site : sites) {
    if (file.kinds[site] == kind) continue;
    refuse_choice(
        choice,
        fmt::format(
            "sites {} and {} hold different types of data; give each type partitions of its own",
            sites[0] + 1, site + 1));
  }
  const auto block = std::ranges::find_if(
      file.blocks, [&](const Alignment& own) { return kind_of(own.alphabet) == kind; });
  return block == file.blocks.end() ? nullptr : &*block;
}

void drop_weightless_sites(Alignment& alignment) {
  if (std::ranges::count(alignment.weights, 0.0) == 0) return;
  std::vector<int> columns(alignment.weights.size());
  std::iota(columns.begin(), columns.end(), 0);
  alignment = select_sites(alignment, columns);
}

}  // namespace

std::string block_name(const std::string& stem, std::size_t index, std::size_t count) {
  return count == 1 ? stem : fmt::format("{}_{}", stem, index + 1);
}

std::vector<AlignmentPart> split_alignment(AlignmentFile file, const std::string& stem,
                                           std::span<const SiteChoice> choices,
                                           std::size_t& unused) {
  std::vector<AlignmentPart> parts;
  if (choices.empty()) {
    for (Alignment& block : file.blocks) {
      drop_weightless_sites(block);
      parts.push_back({block_name(stem, parts.size(), file.blocks.size()), std::move(block)});
    }
    return parts;
  }
  const SiteSearch search = site_search(file);
  std::vector<bool> used(file.blocks[0].weights.size());
  for (const SiteChoice& choice : choices) {
    const std::vector<int> sites = chosen_sites(search, choice);
    for (const int site : sites) {
      if (used[site])
        refuse_choice(choice, fmt::format("site {} is in an earlier partition too", site + 1));
      used[site] = true;
    }
    const Alignment* block = block_holding(file, sites, choice);
    if (block == nullptr && file.kinds[sites[0]] == SiteKind::kOther)
      refuse_choice(choice, "restriction sites are not supported; remove the partition");
    Alignment part = block == nullptr ? Alignment() : select_sites(*block, sites);
    if (part.weights.empty()) {
      refuse_choice(choice,
                    "the file excludes all of its sites; remove the partition, or the exclusion");
    }
    if (choice.alphabet.value_or(part.alphabet) != part.alphabet) {
      refuse_choice(choice, fmt::format("its sites hold {}, which its model or type of data is not "
                                        "for; correct that, or give a \"model\" in the config",
                                        alphabet_name(part.alphabet)));
    }
    parts.push_back({choice.name, std::move(part), {}, choice.model, choice.place});
  }
  for (std::size_t site = 0; site < used.size(); ++site)
    unused += !used[site] && (file.kinds.empty() || file.kinds[site] != SiteKind::kOther) ? 1 : 0;
  return parts;
}

std::optional<AlignmentFile> parse_by_choices(std::string_view text, const std::string& source,
                                              std::span<const SiteChoice> choices,
                                              std::span<const CharacterSet> charsets) {
  std::set<Alphabet> alphabets;
  for (const SiteChoice& choice : choices) {
    if (choice.alphabet) alphabets.insert(*choice.alphabet);
  }
  AlignmentFile file;
  if (alphabets.size() < 2 ||
      !Problems().attempt([&] { file = parse_mixed_alignment(text, source, {}); }) ||
      !file.kinds.empty())
    return std::nullopt;
  file.charsets.insert(file.charsets.end(), charsets.begin(), charsets.end());
  const SiteSearch search = site_search(file);
  std::vector<SiteKind> kinds(file.blocks[0].weights.size(), SiteKind::kOther);
  for (const SiteChoice& choice : choices) {
    if (!choice.alphabet)
      refuse_choice(choice, "the partitions mix types of data, so each needs a type or a model");
    for (const int site : chosen_sites(search, choice)) kinds[site] = kind_of(*choice.alphabet);
  }
  return parse_mixed_alignment(text, source, kinds);
}

void drop_ambiguous_sites(Alignment& alignment) {
  const std::string_view plain =
      alignment.alphabet == Alphabet::kStandard ? kStateSymbols : state_letters(alignment.alphabet);
  for (const std::string& row : alignment.rows) {
    for (std::size_t i = 0; (i = row.find_first_not_of(plain, i)) != std::string::npos; ++i)
      alignment.weights[i] = 0;
  }
  drop_weightless_sites(alignment);
}

double site_total(const Alignment& alignment) {
  return std::accumulate(alignment.weights.begin(), alignment.weights.end(), 0.0);
}

}  // namespace stemcrown
