#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "stemcrown/core/alignment.hpp"

namespace stemcrown {

/// The most columns in an alignment, and the most alignments in a file. The most sequences is
/// kMaxTips.
inline constexpr std::size_t kMaxSites = 200'000'000;
inline constexpr std::size_t kMaxAlignmentBlocks = 100'000;

/// A named set of sites from a NEXUS file. It is evaluated only by find_sites, so that a faulty
/// set does no harm unless it is used.
struct CharacterSet {
  std::string name;
  std::string definition;
  std::string place;  ///< File, line and column.
};

/// What one site of a matrix of mixed data holds: one of the alphabets, or what cannot be used.
enum class SiteKind : char { kDna, kProtein, kStandard, kOther };

constexpr SiteKind kind_of(Alphabet alphabet) { return static_cast<SiteKind>(alphabet); }

struct AlignmentFile {
  /// At least one. Names are distinct within a block. A site that a NEXUS file excludes keeps its
  /// column, so that sets of sites hold, and has a weight of 0.
  std::vector<Alignment> blocks;
  std::vector<CharacterSet> charsets;
  bool site_patterns = false;      ///< Whether columns are patterns, which have no site order.
  std::vector<std::string> notes;  ///< For the user.
  /// By site, for a matrix of mixed data. Its DNA, its protein and its discrete characters are then
  /// a block each, in which all other sites have a weight of 0.
  std::vector<SiteKind> kinds;
};

/// Reads FASTA, PHYLIP, PAML, NEXUS, TNT, Clustal or Stockholm text. `source` names it in messages.
/// Without `alphabet`, each block's is the one that a NEXUS file declares, or else is told from its
/// letters.
AlignmentFile parse_alignments(std::string_view text, const std::string& source,
                               std::optional<Alphabet> alphabet = {});

/// The same for a file of one matrix, with the kind of each of its sites. With no kinds, any
/// letters are read as gaps, which serves to find the sites.
AlignmentFile parse_mixed_alignment(std::string_view text, const std::string& source,
                                    std::span<const SiteKind> kinds);

/// Whether a text begins as an alignment does, be it sound or faulty.
bool looks_like_alignment(std::string_view text);

/// Whether a text is NEXUS and has a tree, be it sound or faulty.
bool has_nexus_tree(std::string_view text);

/// The columns (from 0, ascending, distinct, at least one) that `selection` names. It lists sites
/// counted from 1, ranges and names of charsets, as in "1-898\3, 5 7-. coding". Throws InputError
/// if it is faulty, or if the file holds site patterns or several blocks.
std::vector<int> find_sites(const AlignmentFile& file, std::string_view selection);
/// find_sites() for many selections, each at a cost that does not grow with the file. The file must
/// outlive it.
using SiteSearch = std::function<std::vector<int>(std::string_view)>;
SiteSearch site_search(const AlignmentFile& file);

/// The given columns of an alignment, less those with a weight of 0.
Alignment select_sites(const Alignment& alignment, std::span<const int> given);

}  // namespace stemcrown
