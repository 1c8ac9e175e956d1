// The configs that `init` writes: for a tree and its data, and for alignments alone.

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "init/new_config.hpp"
#include "inputs/gene_folder.hpp"
#include "stemcrown/core/error.hpp"
#include "stemcrown/io/alignment_reader.hpp"
#include "stemcrown/io/control_file.hpp"
#include "stemcrown/io/hessian_reader.hpp"
#include "stemcrown/io/rooted_tree.hpp"
#include "stemcrown/io/scanner.hpp"
#include "stemcrown/io/text_file.hpp"
#include "stemcrown/likelihoods/substitution_spec.hpp"

namespace stemcrown {
namespace {

constexpr const char* kConfigTemplate = R"(// {opening}:
//
//   stemcrown check {name}    what was understood, and any problems
{steps}{{
  "$schema": "{schema}",
{tree}  {unit}
  "calibrations": [
    // {clades} Give hard bounds, a fixed "age" or a "density":
    // {{"name": "my fossil", "taxa": [{first}, {second}], "min": 10, "max": 20}},
{root}  ],
  // "sampling" is the fraction of the group's living species that are in the tree.
  "tree_prior": {{"type": "birth_death", "sampling": 1}},
  "data": [
{data}  ],
  "clock": {{"type": "mixed"}},  // Or "lognormal", "autocorrelated" or "strict".
  "mcmc": {{"chains": 4, "target_ess": 200}}
}}
)";

constexpr const char* kStepsWithTree =
    R"(//   stemcrown prior {0}    what the calibrations really say
//   stemcrown run {0}      the dates
)";
constexpr const char* kStepsWithoutTree = "//   stemcrown run {0}      the tree and its dates\n";
constexpr const char* kNoTree =
    R"(  // There is no "tree", so the topology is estimated with the dates. The clock places the
  // root, unless you list all the taxa on one side of it:
  // "outgroup": [{}],
)";

constexpr const char* kBareRoot =
    R"(    // One node needs a maximum age. For the root add, with your numbers: , "min": 40, "max": 60
    {"node": "root"}
)";
constexpr const char* kLabelledRoot =
    "    // The tree's own labels are read too, and they calibrate the root.\n";

// A number and then a tree, where an alignment would have a second number.
bool looks_like_hessian(std::string_view text) {
  text = reading::trim(text);
  const std::size_t end = std::min(text.size(), text.find_first_not_of("0123456789"));
  return end > 0 && reading::trim(text.substr(end)).starts_with('(');
}

std::string entry_with_default_models(const std::string& written_path) {
  return fmt::format(
      "    // Each gene or block is a partition, under GTR if DNA, LG if protein, Mkv if "
      "morphology.\n"
      R"(    {{"alignment": {}}})",
      written_path);
}

std::string alignment_entry(const AlignmentFile& file, const std::string& written_path) {
  const Alignment& block = file.blocks[0];
  if (std::ranges::count(file.blocks, block.alphabet, &Alignment::alphabet) <
      std::ssize(file.blocks))
    return entry_with_default_models(written_path);
  std::string text = fmt::format(
      "    // {} rows of {}{}.\n", block.names.size(), alphabet_name(block.alphabet),
      file.blocks.size() > 1 ? fmt::format(", in {} partitions", file.blocks.size()) : "");
  if (!file.charsets.empty()) {
    std::vector<std::string> names;
    names.reserve(file.charsets.size());
    for (const CharacterSet& set : file.charsets) names.push_back(quoted_json(set.name));
    text += fmt::format("    // To split it, add \"partitions\": [...] with some of {}.\n",
                        short_list(names, 20));
  }
  return text +
         fmt::format(R"(    {{"alignment": {}, "model": {{"type": "{}", "gamma_categories": 4}}}})",
                     written_path, default_model(block.alphabet));
}

std::string data_entry(const SourceFile& source, const std::filesystem::path& out,
                       NewConfig& config) {
  const auto& [path, text] = source;
  const std::string written_path = quoted_json(path_in_config(path, out));
  if (is_directory(path)) return entry_with_default_models(written_path);
  if (looks_like_control_file(text))
    throw InputError(path.string() + " is a control file, which names its own tree; give it alone");
  if (!looks_like_hessian(text))
    return alignment_entry(parse_alignments(text, path.string()), written_path);
  const std::size_t blocks = parse_hessians(text, path.string()).size();
  config.notes.push_back(
      path.string() + R"( is a Hessian, taken to be of DNA; for protein, change its "alphabet")");
  return fmt::format(
      "    // {} partition{}. A Hessian does not tell its alphabet: \"dna\" or \"protein\".\n"
      R"(    {{"hessian": {}, "alphabet": "dna"}})",
      blocks, blocks == 1 ? "" : "s", written_path);
}

std::string unit_line(const NamedTree& named) {
  if (!named.calibrations.empty()) {
    return R"(// "time_unit": "Ma",  // That of the tree's own calibrations. MCMCtree's is often )"
           R"("100 Myr".)";
  }
  // Only the user may say that the tips' dates are too close to matter.
  return named.sampling_dates.empty() ? R"("time_unit": "Ma",)" : R"(// "time_unit": "Ma",)";
}

// What differs between the two kinds of config.
struct ConfigWording {
  const char* steps;
  std::string tree;
  std::string unit;
  const char* clades;
  std::array<std::string, 2> example_taxa;
  bool has_root_age = false;
};

void fill_template(const ConfigWording& wording, const std::string& entries,
                   const std::filesystem::path& out, NewConfig& config) {
  const bool has_root_age = wording.has_root_age;
  const std::string name = quoted_json(out.filename().string());
  config.next_step = has_root_age ? "name the unit of time in it" : "give the root an age in it";
  config.text = fmt::format(
      kConfigTemplate,
      fmt::arg("opening", has_root_age ? "Name the unit of time below, and then"
                                       : "Give the root an age below, and then"),
      fmt::arg("name", name), fmt::arg("steps", fmt::format(fmt::runtime(wording.steps), name)),
      fmt::arg("schema", kSchemaFile), fmt::arg("tree", wording.tree),
      fmt::arg("unit", wording.unit), fmt::arg("clades", wording.clades),
      fmt::arg("first", quoted_json(wording.example_taxa[0])),
      fmt::arg("second", quoted_json(wording.example_taxa[1])),
      fmt::arg("root", has_root_age ? kLabelledRoot : kBareRoot), fmt::arg("data", entries));
}

void refuse_without_tree(const SourceFile& source) {
  const std::string name = source.path.string();
  if (looks_like_hessian(source.text))
    throw InputError(name + " is a Hessian, which holds for one topology; give its tree first");
  if (is_directory(source.path) || looks_like_alignment(source.text)) return;
  if (Problems().attempt([&] { parse_one_tree(source.text, name); }))
    throw InputError(name + " is a tree; give it first, and then the data");
}

std::vector<std::string> sequence_names(const SourceFile& source) {
  const SourceFile gene =
      is_directory(source.path) ? read_source(list_genes(source.path).genes[0]) : source;
  return parse_alignments(gene.text, gene.path.string()).blocks[0].names;
}

}  // namespace

NewConfig config_for_alignments(const SourceFile& first,
                                std::span<const std::filesystem::path> more,
                                const std::filesystem::path& out) {
  NewConfig config;
  refuse_without_tree(first);
  std::string entries = data_entry(first, out, config);
  for (const auto& path : more) {
    const SourceFile source = read_source(path);
    refuse_without_tree(source);
    entries += ",\n" + data_entry(source, out, config);
  }
  const std::vector<std::string> names = sequence_names(first);
  config.notes.emplace_back("no tree was given, so the run will estimate it");
  fill_template({kStepsWithoutTree,
                 fmt::format(kNoTree, quoted_json(names.back())),
                 R"("time_unit": "Ma",)",
                 "List every taxon of a clade, which is then kept together in all trees.\n    //",
                 {names[0], names[std::min<std::size_t>(1, names.size() - 1)]}},
                entries + "\n", out, config);
  return config;
}

bool is_data_without_tree(const SourceFile& source) {
  if (is_directory(source.path) || looks_like_hessian(source.text)) return true;
  if (!looks_like_alignment(source.text)) return false;
  // A NEXUS file may hold both, and its tree may be faulty.
  return !has_nexus_tree(source.text);
}

NewConfig config_for_tree(const SourceFile& tree, std::span<const std::filesystem::path> data,
                          const std::filesystem::path& out) {
  const ParsedTree parsed = parse_one_tree(tree.text, tree.path.string()).tree;
  const NamedTree named = root_tree(parsed, {.resolve_polytomies = true});
  const bool has_root_age =
      std::ranges::count(named.calibrations, named.tree.root(), &LabelCalibration::node) > 0;
  NewConfig config;
  config.warnings = named.obstacles;
  const std::string tree_path = quoted_json(path_in_config(tree.path, out));
  std::string entries;
  for (const auto& path : data)
    entries += data_entry(read_source(path), out, config) + (&path == &data.back() ? "\n" : ",\n");
  if (data.empty() &&
      std::ranges::any_of(named.lengths, [](double length) { return length > 0; })) {
    entries = fmt::format(
        "    // To date the tree by its branch lengths, in substitutions per site, remove the "
        "slashes below\n"
        "    // and give the length of their alignment. Without data you get only the prior.\n"
        "    // {{\"lengths\": {}, \"sites\": N}}\n",
        tree_path);
  }
  const int cherry = named.tree.tip_count();
  const bool unrooted = std::ranges::count(parsed.parents, 0) > 2;
  const std::string tree_lines = fmt::format(
      "  \"tree\": {},  // {} tips\n{}", tree_path, named.tree.tip_count(),
      unrooted
          ? "  \"outgroup\": [],  // The tree is unrooted: list the taxa on one side of the root.\n"
          : "");
  fill_template({kStepsWithTree,
                 tree_lines,
                 unit_line(named),
                 "A clade is named by two of its tips.",
                 {named.names[named.tree.left(cherry)], named.names[named.tree.right(cherry)]},
                 has_root_age},
                entries, out, config);
  return config;
}

}  // namespace stemcrown
