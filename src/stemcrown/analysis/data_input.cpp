#include "stemcrown/analysis/data_input.hpp"

#include <fmt/format.h>

#include <numeric>
#include <set>

#include "stemcrown/io/alignment_reader.hpp"

namespace stemcrown {
namespace {

std::vector<int> match_rows(const Alignment& alignment, const TreeInput& tree,
                            const Settings& entry, Context& context) {
  std::vector<int> row_of_tip(tree.tree().tip_count(), -1);
  std::vector<std::string> unmatched;
  for (std::size_t row = 0; row < alignment.names.size(); ++row) {
    const std::string& name = alignment.names[row];
    const std::optional<int> tip = tree.tips().find(name);
    if (!tip) {
      unmatched.push_back(name);
    } else if (const int other = std::exchange(row_of_tip[*tip], static_cast<int>(row));
               other >= 0) {
      entry["alignment"].fail(
          fmt::format("the sequences \"{}\" and \"{}\" match one tip; rename one",
                      alignment.names[other], name));
    }
  }
  if (unmatched.empty()) return row_of_tip;
  if (entry["drop_unmatched"].flag() && unmatched.size() < alignment.names.size()) {
    context.notes.push_back(fmt::format("{}: dropped sequences that match no tip: {}",
                                        entry.place(), short_list(unmatched)));
    return row_of_tip;
  }
  std::vector<std::string> bare;
  for (std::size_t tip = 0; tip < row_of_tip.size(); ++tip) {
    if (row_of_tip[tip] < 0) bare.push_back(tree.tip_names()[tip]);
  }
  constexpr std::size_t kShown = 30;
  entry["alignment"].fail(fmt::format(
      "sequences that match no tip: {}. Tips with no sequence: {}. Correct the names, or set "
      "\"drop_unmatched\": true",
      short_list(unmatched, kShown), bare.empty() ? "none" : short_list(bare, kShown)));
}

using NamedBlocks = std::vector<std::pair<std::string, Alignment>>;

NamedBlocks split_alignment(AlignmentFile file, const std::string& stem, const Settings& entry,
                            Context& context) {
  NamedBlocks blocks;
  if (!entry.has("partitions")) {
    for (Alignment& block : file.blocks) {
      const std::size_t number = blocks.size() + 1;
      blocks.emplace_back(file.blocks.size() == 1 ? stem : fmt::format("{}_{}", stem, number),
                          std::move(block));
    }
    return blocks;
  }
  std::vector<bool> used(file.blocks[0].weights.size());
  for (const Settings& item : entry["partitions"].items()) {
    const std::string selection = item.text();
    std::vector<int> sites;
    try {
      sites = find_sites(file, selection);
    } catch (const InputError& error) {
      item.fail(error.what());
    }
    for (const int site : sites) {
      if (used[site]) item.fail(fmt::format("site {} is in an earlier partition too", site + 1));
      used[site] = true;
    }
    blocks.emplace_back(selection, select_sites(file.blocks[0], sites));
  }
  if (blocks.empty()) entry["partitions"].fail("is empty; remove it to use the whole alignment");
  if (const auto left = std::count(used.begin(), used.end(), false); left > 0) {
    context.notes.push_back(
        fmt::format("{}: {} sites are in no partition, and are not used", entry.place(), left));
  }
  return blocks;
}

void read_alignment(const Settings& entry, const TreeInput& tree, Context& context,
                    std::vector<PartitionInput>& partitions) {
  const std::filesystem::path path = context.path(entry["alignment"]);
  AlignmentFile file = parse_alignments(read_text(path), path.string());
  context.notes.insert(context.notes.end(), file.notes.begin(), file.notes.end());
  const bool is_dna = file.blocks[0].alphabet == Alphabet::kDna;
  const auto model =
      context.build<SubstitutionSpec>("model", entry["model"], is_dna ? "gtr" : "lg");
  for (const auto& [name, block] : split_alignment(std::move(file), path.stem(), entry, context)) {
    if (block.alphabet != model.alphabet) {
      entry["model"].fail(fmt::format("{} holds {}, which this model is not for", name,
                                      block.alphabet == Alphabet::kDna ? "DNA" : "protein"));
    }
    const std::vector<int> rows = match_rows(block, tree, entry, context);
    partitions.push_back({name, entry.place(), static_cast<int>(block.names.size()),
                          std::accumulate(block.weights.begin(), block.weights.end(), 0.0),
                          std::make_shared<const SitePatterns>(tree.tree(), block, rows), model});
  }
}

void note_bare_tips(const std::vector<PartitionInput>& partitions, const TreeInput& tree,
                    Context& context) {
  std::vector<std::string> bare;
  for (int tip = 0; tip < tree.tree().tip_count() && !partitions.empty(); ++tip) {
    if (std::none_of(partitions.begin(), partitions.end(),
                     [&](const PartitionInput& p) { return p.patterns->has_data(tip); })) {
      bare.push_back(tree.tip_names()[tip]);
    }
  }
  if (bare.empty()) return;
  context.notes.push_back("tips with no sequence, which are dated from the prior: " +
                          short_list(bare, 30));
}

}  // namespace

std::vector<PartitionInput> read_data(Config& config, const TreeInput& tree, Problems& problems) {
  std::vector<PartitionInput> partitions;
  for (Settings& entry : config.settings()["data"].items()) {
    problems.attempt([&] {
      entry.validate(data_options());
      read_alignment(entry, tree, config.context(), partitions);
    });
  }
  std::set<std::string> taken;
  for (std::size_t i = 0; i < partitions.size(); ++i) {
    while (!taken.insert(partitions[i].name).second)
      partitions[i].name += fmt::format("_{}", i + 1);
  }
  note_bare_tips(partitions, tree, config.context());
  return partitions;
}

}  // namespace stemcrown
