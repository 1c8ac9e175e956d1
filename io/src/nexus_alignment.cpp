// The commands of a NEXUS file that describe an alignment and its sets of sites.

#include <fmt/format.h>

#include <utility>

#include "nexus_choices.hpp"
#include "nexus_matrix.hpp"

namespace stemcrown::reading {
namespace {

class NexusAlignmentReader {
 public:
  NexusAlignmentReader(Scanner& in, std::optional<Alphabet> alphabet)
      : in_(in), commands_(in), alphabet_(alphabet) {}

  /// As the matrices have it, before any sites or taxa are left out.
  AlignmentFile read() {
    const std::string_view start = in_.rest();
    while (commands_.next()) read_command();
    if (file_.blocks.empty()) {
      in_.fail(start,
               "found no alignment. A NEXUS file needs a DATA or CHARACTERS block with a "
               "MATRIX.");
    }
    return std::move(file_);
  }

  const std::vector<Directive>& directives() const { return directives_; }

 private:
  void read_command() {
    const std::string& command = commands_.command();
    const bool in_data = commands_.block() == "DATA" || commands_.block() == "CHARACTERS";
    if (in_data && command == "DIMENSIONS") {
      read_dimensions();
    } else if (in_data && command == "FORMAT") {
      read_format();
    } else if (in_data && command == "MATRIX") {
      read_matrix();
    } else if (command == "CHARSET") {
      read_charset();
    } else if (command == "CHARPARTITION" || command == "CODONPOSSET") {
      read_partition();
    } else {
      read_directive(in_, commands_, directives_);
    }
  }

  struct Setting {
    std::string key;
    std::string value;  ///< Both in upper case.
    std::string_view place;
  };

  std::optional<Setting> next_setting() {
    if (commands_.accept(';')) return std::nullopt;
    Setting setting;
    setting.place = in_.rest();
    setting.key = to_upper(commands_.word("a setting or ';'"));
    if (setting.key == "MATRIX" || setting.key == "FORMAT") {
      in_.fail(setting.place, fmt::format("add a ';' before {}.", setting.key));
    }
    if (commands_.accept('=')) setting.value = to_upper(commands_.word("a value"));
    return setting;
  }

  void read_dimensions() {
    while (const auto setting = next_setting()) {
      if (setting->key != "NTAX" && setting->key != "NCHAR") continue;
      const std::size_t count = to_count(setting->value).value_or(0);
      if (count == 0) {
        in_.fail(setting->place, fmt::format("{} must be a positive whole number, not {}.",
                                             setting->key, excerpt(setting->value)));
      }
      (setting->key == "NTAX" ? shape_.sequences : shape_.sites) = count;
      check_alignment_size(in_, setting->place, shape_.sequences, shape_.sites);
    }
  }

  void read_format() {
    while (const auto setting = next_setting()) {
      const auto& [key, value, place] = *setting;
      if (key == "DATATYPE") {
        spelling_.alphabet = to_alphabet(*setting);
      } else if (key == "INTERLEAVE" || key == "INTERLEAVED") {
        shape_.interleaved = value != "NO";
      } else if (key == "MATCHCHAR") {
        spelling_.match = to_sign(*setting);
      } else if (key == "GAP" || key == "MISSING") {
        spelling_.missing += to_sign(*setting);
      } else if (key == "EQUATE" || key == "NOLABELS" || key == "TOKENS" ||
                 (key == "TRANSPOSE" && value != "NO") || (key == "LABELS" && value == "NO")) {
        in_.fail(place, fmt::format("{} is not supported. Export the matrix with one named row "
                                    "of IUPAC letters per taxon.",
                                    key));
      }
    }
  }

  Alphabet to_alphabet(const Setting& setting) const {
    const std::string& type = setting.value;
    if (type == "DNA" || type == "RNA" || type == "NUCLEOTIDE") return Alphabet::kDna;
    if (type == "PROTEIN" || type == "AMINOACID") return Alphabet::kProtein;
    in_.fail(setting.place, fmt::format("the data type {} is not supported. Give DNA, RNA or "
                                        "PROTEIN, one type to a matrix.",
                                        excerpt(type)));
  }

  char to_sign(const Setting& setting) const {
    if (setting.value.size() == 1) return setting.value.front();
    in_.fail(setting.place,
             fmt::format("{} must be one character, not {}.", setting.key, excerpt(setting.value)));
  }

  void read_matrix() {
    if (shape_.sites == 0) {
      in_.fail(commands_.place(), "the matrix has no size. Add DIMENSIONS NCHAR=...; above it.");
    }
    if (file_.blocks.size() == kMaxAlignmentBlocks) {
      in_.fail(commands_.place(),
               fmt::format("more matrices than the limit of {}. Join some.", kMaxAlignmentBlocks));
    }
    if (alphabet_ && spelling_.alphabet && alphabet_ != spelling_.alphabet) {
      const bool dna = alphabet_ == Alphabet::kDna;
      in_.fail(commands_.place(),
               fmt::format("the matrix is declared as {}, but {} is wanted. Change the model or "
                           "the DATATYPE.",
                           dna ? "protein" : "DNA", dna ? "DNA" : "protein"));
    }
    if (alphabet_) spelling_.alphabet = alphabet_;
    spelling_.sets = true;
    file_.blocks.push_back(
        finish_alignment(in_, read_nexus_matrix(in_, commands_, shape_), spelling_));
    shape_ = {};
    spelling_ = {};
  }

  /// Reads "[*] NAME [(OPTIONS)] =". Empty for a VECTOR, whose flags must not pass for sites.
  std::string read_set_name() {
    commands_.accept('*');
    std::string name = commands_.name("the name of a set");
    while (!commands_.accept('=')) {
      if (to_upper(commands_.word("'='")).find("VECTOR") != std::string::npos) name.clear();
    }
    return name;
  }

  /// The text up to the next of `stops`, without comments.
  std::string read_definition(std::string_view stops) {
    std::string definition;
    while (!in_.done() && stops.find(in_.peek()) == std::string_view::npos) {
      if (in_.peek() == '[') {
        in_.take_comment();
        definition += ' ';
      } else {
        definition += in_.take(1);
      }
    }
    return definition;
  }

  void add_charset(std::string name, std::string definition, const std::string& place) {
    constexpr std::size_t kMaxCharsets = 1'000'000;
    if (file_.charsets.size() == kMaxCharsets) {
      in_.fail(in_.rest(), fmt::format("more sets than the limit of {}. Join some.", kMaxCharsets));
    }
    file_.charsets.push_back({std::move(name), std::move(definition), place});
  }

  void read_charset() {
    const std::string place = in_.describe(commands_.place());
    std::string name = read_set_name();
    std::string definition = read_definition(";");
    in_.accept(';');
    if (!name.empty()) add_charset(std::move(name), std::move(definition), place);
  }

  /// Each part of "NAME = PART: SITES, ..." becomes the charset NAME.PART.
  void read_partition() {
    const std::string place = in_.describe(commands_.place());
    const std::string name = read_set_name();
    do {
      const std::string entry = read_definition(",;");
      const std::size_t colon = entry.find(':');
      if (name.empty() || colon == std::string::npos) continue;
      std::string part(trim(std::string_view(entry).substr(0, colon)));
      std::erase(part, '\'');
      in_.check_name(part, commands_.place());
      add_charset(fmt::format("{}.{}", name, part), entry.substr(colon + 1), place);
    } while (in_.accept(','));
    in_.accept(';');
  }

  Scanner& in_;
  NexusCommands commands_;
  std::optional<Alphabet> alphabet_;
  MatrixShape shape_;
  Spelling spelling_;
  AlignmentFile file_;
  std::vector<Directive> directives_;
};

}  // namespace

AlignmentFile read_nexus_alignments(Scanner& in, std::optional<Alphabet> alphabet) {
  NexusAlignmentReader reader(in, alphabet);
  AlignmentFile file = reader.read();
  apply_choices(in, reader.directives(), file);
  return file;
}

std::vector<std::string> nexus_row_names(std::string_view text, const std::string& source) {
  Scanner in(text, source);
  enter_nexus(in);
  return NexusAlignmentReader(in, std::nullopt).read().blocks[0].names;
}

}  // namespace stemcrown::reading
