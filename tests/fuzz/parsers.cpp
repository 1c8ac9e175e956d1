// The targets for the parsers of files and of notations.

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "stemcrown/core/error.hpp"
#include "stemcrown/core/time_unit.hpp"
#include "stemcrown/io/alignment_reader.hpp"
#include "stemcrown/io/branch_maps.hpp"
#include "stemcrown/io/calendar_date.hpp"
#include "stemcrown/io/control_file.hpp"
#include "stemcrown/io/empty_tips.hpp"
#include "stemcrown/io/hessian_reader.hpp"
#include "stemcrown/io/nexus_assumptions.hpp"
#include "stemcrown/io/output/newick.hpp"
#include "stemcrown/io/output/trace_log.hpp"
#include "stemcrown/io/partition_reader.hpp"
#include "stemcrown/io/rooted_tree.hpp"
#include "stemcrown/io/table.hpp"
#include "stemcrown/io/tip_times.hpp"
#include "stemcrown/io/treepl_reader.hpp"
#include "stemcrown/likelihoods/model_notation.hpp"
#include "targets.hpp"

namespace stemcrown {
namespace {

void fuzz_assumptions(const std::string& text) {
  for (const NexusAssumptions::Clade& clade : parse_assumptions(text, "input").clades)
    require(clade.kind != NexusAssumptions::Clade::Kind::kCalibrated || clade.taxa.size() > 1);
}

void fuzz_tree(const std::string& text) {
  fuzz_assumptions(text);
  const ParsedTree parsed = parse_trees(text, "input").front();
  const NamedTree named = root_tree(parsed, {.resolve_polytomies = true});
  const auto tips = std::span(named.names).first(named.tree.tip_count());
  NamedTree again = named;
  require(Problems().attempt(
      [&] { again = root_tree(parse_one_tree(to_newick(named.tree, tips, {}), "output").tree); }));
  require(std::ranges::equal(tips, std::span(again.names).first(again.tree.tip_count())));
  require(root_tree(parsed, {{tips.back()}, true}).tree.tip_count() == std::ssize(tips));
  require(read_tip_times(parsed).size() == tips.size());
  const BranchMaps maps = read_branch_maps(parsed);
  for (std::size_t v = 1; v < maps.branches.size(); ++v) require(!maps.branches[v].empty());
}

void fuzz_label(const std::string& text) {
  const LabelCalibration label = parse_calibration_label(text, "input");
  require(label.age.has_value() != (label.density != nullptr));
}

void fuzz_alignment(const std::string& text) {
  fuzz_assumptions(text);
  looks_like_alignment(text);
  const AlignmentFile file = parse_alignments(text, "input");
  for (const Alignment& block : file.blocks) {
    require(block.names.size() == block.rows.size());
    for (const std::string& row : block.rows) require(row.size() == block.weights.size());
    if (block.alphabet != Alphabet::kStandard) continue;
    require(block.ordered.size() == block.weights.size());
    for (const std::string& row : block.rows) {
      for (const char cell : row) require(cell == '-' || block.states_of(cell) != 0);
    }
  }
  for (const CharacterSet& set : file.charsets)
    select_sites(file.blocks[0], find_sites(file, set.name));
}

// A partition file may say that the sites of one matrix are of several kinds.
void fuzz_mixed(const std::string& text) {
  std::vector<SiteKind> kinds(parse_mixed_alignment(text, "input", {}).blocks[0].weights.size());
  for (std::size_t site = 0; site < kinds.size(); ++site)
    kinds[site] = static_cast<SiteKind>(4 * site / kinds.size());
  for (const Alignment& block : parse_mixed_alignment(text, "input", kinds).blocks) {
    for (const std::string& row : block.rows) require(row.size() == block.weights.size());
  }
}

void fuzz_partitions(const std::string& text) {
  const PartitionFile file = parse_partitions(text, "input");
  require(!file.partitions.empty());
  AlignmentFile alignment = parse_alignments(">A\nACGTACGTACGT", "alignment");
  alignment.charsets = file.charsets;
  const SiteSearch search = site_search(alignment);
  for (const auto& partition : file.partitions) {
    const std::vector<int> sites = search(partition.sites);
    require(!sites.empty() && sites == find_sites(alignment, partition.sites));
  }
}

void fuzz_treepl(const std::string& text) {
  const std::optional<TreePlFile> file = parse_treepl(text, "input");
  if (!file) return;
  for (const TreePlFile::Clade& clade : file->clades) require(clade.taxa.size() > 1);
}

void fuzz_file(const std::string& bytes) {
  const auto path =
      std::filesystem::temp_directory_path() / ("stemcrown-fuzz-" + std::to_string(getpid()));
  std::ofstream(path, std::ios::binary) << bytes;
  std::string text;
  Problems().attempt([&] { text = read_text(path); });
  std::filesystem::remove(path);
  require(std::ranges::count(text, '\0') + std::ranges::count(text, '\r') == 0);
}

void fuzz_hessian(const std::string& text) {
  for (const BranchHessian& written : parse_hessians(text, "input")) {
    const BranchHessian block = without_empty_tips(written);
    const std::size_t size = block.lengths.size();
    require(block.parents.size() == size + 1 && block.gradient.size() == size &&
            block.hessian.size() == size * size);
  }
}

void fuzz_control(const std::string& text) {
  looks_like_control_file(text);
  for (const ControlSetting& setting : parse_control_file(text, "input").settings) {
    require(setting.text().find('\n') == std::string::npos);
    require(setting.words().size() <= setting.value.size());
    Problems().attempt([&] { require(setting.whole(0, 3) <= 3); });
  }
}

void fuzz_table(const std::string& text) {
  parse_log_row(text);
  const std::optional<Table> table =
      Table::parse(text, "input", [](const Table::Row& row) { return row.cells.size() > 1; });
  if (!table) return;
  for (const Table::Row& row : table->rows()) {
    require(std::ranges::count(tsv_line(row.cells), '\t') + 1 == std::ssize(row.cells));
    for (std::size_t c = 0; c < row.cells.size(); ++c)
      Problems().attempt([&] { table->number(row, c, "column"); });
  }
}

void fuzz_date(const std::string& text) {
  const std::optional<DateRange> range = parse_date(text);
  require(!range || (range->earliest <= range->latest && !format_date(range->latest).empty()));
}

void fuzz_unit(const std::string& text) {
  const std::optional<double> years = years_in(text);
  require(!years || (*years > 0 && std::isfinite(*years)));
}

void fuzz_model(const std::string& text) {
  const Json model = parse_model_notation(text);
  require(model.at("type").is_string() && model.at("gamma_categories").is_number());
}

}  // namespace

std::map<std::string, FuzzTarget> fuzz_targets() {
  return {{"tree", fuzz_tree},       {"label", fuzz_label},     {"alignment", fuzz_alignment},
          {"hessian", fuzz_hessian}, {"control", fuzz_control}, {"partitions", fuzz_partitions},
          {"treepl", fuzz_treepl},   {"file", fuzz_file},       {"table", fuzz_table},
          {"date", fuzz_date},       {"model", fuzz_model},     {"mixed", fuzz_mixed},
          {"unit", fuzz_unit}};
}

}  // namespace stemcrown
