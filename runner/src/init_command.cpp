#include <fmt/format.h>

#include "results/summary_file.hpp"
#include "stemcrown/commands/commands.hpp"
#include "stemcrown/io/alignment_reader.hpp"
#include "stemcrown/io/output/output_file.hpp"
#include "stemcrown/io/rooted_tree.hpp"
#include "stemcrown/io/text_file.hpp"

namespace stemcrown {
namespace {

constexpr const char* kSchemaFile = "stemcrown.schema.json";

constexpr const char* kConfigTemplate = R"(// Give the root an age below, and then:
//
//   stemcrown check {name}    what was understood, and any problems
//   stemcrown prior {name}    what the calibrations really say
//   stemcrown run {name}      the dates
{{
  "$schema": "{schema}",
  "tree": {tree},  // {tips} tips
{outgroup}  "time_unit": "Ma",
  "calibrations": [
    // A clade is named by two of its tips. Give hard bounds, a fixed "age" or a "density":
    // {{"name": "my fossil", "taxa": [{first}, {second}], "min": 10, "max": 20}},
    // Something must limit the root's age. Add, with your own numbers: , "min": 40, "max": 60
    {{"node": "root"}}
  ],
  // "sampling" is the fraction of the group's living species that are in the tree.
  "tree_prior": {{"type": "birth_death", "sampling": 1}},
  "data": [
{data}  ],
  "clock": {{"type": "mixed"}},  // Or "lognormal", "autocorrelated" or "strict".
  "mcmc": {{"chains": 4, "target_ess": 200}}
}}
)";

std::string json_text(const std::string& text) { return dump_json(Record(text)); }

std::string data_entry(const std::filesystem::path& path, const std::string& written_path,
                       bool last) {
  if (path.extension() == ".BV" || path.extension() == ".bv")
    return fmt::format(R"(    {{"hessian": {}}}{})", written_path, last ? "\n" : ",\n");
  const AlignmentFile file = parse_alignments(read_text(path), path.string());
  const Alignment& block = file.blocks[0];
  const bool is_dna = block.alphabet == Alphabet::kDna;
  std::string text = fmt::format(
      "    // {} {} sequences{}.\n", block.names.size(), is_dna ? "DNA" : "protein",
      file.blocks.size() > 1 ? fmt::format(", in {} partitions", file.blocks.size()) : "");
  if (!file.charsets.empty()) {
    std::vector<std::string> names;
    names.reserve(file.charsets.size());
    for (const CharacterSet& set : file.charsets) names.push_back(json_text(set.name));
    text += fmt::format("    // To split it, add \"partitions\": [...] with some of {}.\n",
                        short_list(names, 20));
  }
  return text +
         fmt::format(
             R"(    {{"alignment": {}, "model": {{"type": "{}", "gamma_categories": 4}}}}{})",
             written_path, is_dna ? "gtr" : "lg", last ? "\n" : ",\n");
}

}  // namespace

void init_config(const std::filesystem::path& tree,
                 std::span<const std::filesystem::path> alignments,
                 const std::filesystem::path& out, const Registry& registry, Listener& listener) {
  if (exists(out)) throw InputError(out.string() + " exists; name another file with --out");
  const std::filesystem::path folder = absolute(out).parent_path();
  const auto from_config = [&](const std::filesystem::path& path) {
    return json_text(proximate(path, folder).string());
  };
  const ParsedTree parsed = parse_one_tree(read_text(tree), tree.string()).tree;
  const NamedTree named = root_tree(parsed, {.resolve_polytomies = true});
  for (const std::string& obstacle : named.obstacles) listener.warn(obstacle);
  const int cherry = named.tree.tip_count();
  const bool unrooted = std::ranges::count(parsed.parents, 0) > 2;
  std::string data;
  for (const auto& path : alignments)
    data += data_entry(path, from_config(path), &path == &alignments.back());
  if (alignments.empty() &&
      std::ranges::any_of(named.lengths, [](double length) { return length > 0; })) {
    data = fmt::format(
        "    // To date the tree by its branch lengths, in substitutions per site, remove the "
        "slashes below\n"
        "    // and give the length of their alignment. Without data you get only the prior.\n"
        "    // {{\"lengths\": {}, \"sites\": N}}\n",
        from_config(tree));
  }
  std::string text = fmt::format(
      kConfigTemplate, fmt::arg("name", json_text(out.filename().string())),
      fmt::arg("schema", kSchemaFile), fmt::arg("tree", from_config(tree)),
      fmt::arg("tips", named.tree.tip_count()),
      fmt::arg("outgroup", unrooted ? "  \"outgroup\": [],  // The tree is unrooted: list the taxa "
                                      "on one side of the root.\n"
                                    : ""),
      fmt::arg("first", json_text(named.names[named.tree.left(cherry)])),
      fmt::arg("second", json_text(named.names[named.tree.right(cherry)])), fmt::arg("data", data));
  const auto at_root = [&](const LabelCalibration& c) { return c.node == named.tree.root(); };
  const bool has_root_age = std::ranges::any_of(named.calibrations, at_root);
  if (has_root_age) {
    const std::size_t from = text.find("    // Something must");
    text.replace(from, text.find("  ],", from) - from,
                 "    // The tree's own labels are read too, and they calibrate the root.\n");
    text.replace(0, text.find('\n'), "// Check the unit of time below, and then:");
  }
  const std::string unit = R"("time_unit": "Ma",)";
  if (!named.sampling_dates.empty()) {
    // Only the user may say that the dates are too close to matter.
    text.insert(text.find(unit), "// ");
  }
  if (!named.calibrations.empty()) {
    text.insert(text.find(unit) + unit.size(),
                R"(  // That of the tree's own calibrations. MCMCtree's is often "100 Myr".)");
  }
  std::filesystem::create_directories(folder);
  write_atomically(out, text);
  if (!exists(folder / kSchemaFile))
    write_atomically(folder / kSchemaFile, config_schema(registry));
  listener.note(fmt::format("wrote {}; {} in it, and then run: stemcrown check {}", out.string(),
                            has_root_age ? "check the unit of time" : "give the root an age",
                            out.string()));
}

}  // namespace stemcrown
