#include "inputs/data_input.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "inputs/alignment_split.hpp"
#include "inputs/character_input.hpp"
#include "inputs/data_digest.hpp"
#include "inputs/gene_folder.hpp"
#include "inputs/input_keys.hpp"
#include "inputs/length_input.hpp"
#include "inputs/sequence_names.hpp"
#include "stemcrown/io/hessian_reader.hpp"

namespace stemcrown {
namespace {

struct PartModel {
  SubstitutionSpec spec;
  std::shared_ptr<const Json> own{};
};

// The config records a default model only if it holds for every part, as it must rerun the same.
std::vector<PartModel> read_part_models(const std::vector<AlignmentPart>& parts,
                                        const Settings& entry, Context& context) {
  const auto build = [&](const Settings& model, const AlignmentPart& part) {
    return context.build<SubstitutionSpec>("model", model, default_model(part.alignment.alphabet));
  };
  const auto is_discrete = [](Alphabet alphabet) { return alphabet == Alphabet::kStandard; };
  const bool is_shared =
      !entry["model"].json().empty() || std::ranges::all_of(parts, [&](const AlignmentPart& part) {
        return part.model.empty() && part.alignment.alphabet == parts[0].alignment.alphabet;
      });
  const std::optional<SubstitutionSpec> shared =
      is_shared ? std::optional(build(entry["model"], parts[0])) : std::nullopt;
  // One model cannot suit both sequences and characters, so the other kind has its default.
  const bool is_used = shared && std::ranges::any_of(parts, [&](const AlignmentPart& part) {
                         return part.alignment.alphabet == shared->alphabet;
                       });
  std::vector<PartModel> models;
  std::vector<std::string> named;
  for (const AlignmentPart& part : parts) {
    const Alphabet alphabet = part.alignment.alphabet;
    const bool is_apart = is_used && is_discrete(alphabet) != is_discrete(shared->alphabet);
    const bool has_own = !shared || is_apart;
    const auto own = std::make_shared<Json>(part.model.empty() ? Json::object() : Json(part.model));
    const Settings model = has_own ? Settings(*own, part.model_place) : entry["model"];
    models.push_back(has_own ? PartModel{build(model, part), own} : PartModel{*shared});
    if (alphabet != models.back().spec.alphabet) {
      model.fail(fmt::format("{} holds {}, which this model is not for", part.name,
                             alphabet_name(alphabet)));
    }
    if (is_apart) {
      context.notes.push_back(fmt::format("{}: {} holds {}, so it has the default model for that",
                                          entry["model"].place(), part.name,
                                          alphabet_name(alphabet)));
    }
    if (!part.model.empty()) named.push_back(fmt::format("{} for {}", part.model, part.name));
  }
  if (!named.empty()) {
    context.notes.push_back(fmt::format("{}: the models are the file's: {}",
                                        entry["partitions"].place(), short_list(named)));
  }
  return models;
}

void check_approximable(const PartitionInput& partition, const Settings& flag) {
  const int tips = partition.patterns->sequence_count();
  if (tips >= 3 && tips <= kMaxHessianTips) return;
  flag.fail(fmt::format(
      "needs 3 to {} tips with data, and {} has {}; use the exact likelihood for that partition",
      kMaxHessianTips, partition.name, tips));
}

void read_alignment(const Settings& entry, const TreeInput& tree, Context& context,
                    const HeldAlignment* held, std::vector<PartitionInput>& partitions) {
  const std::vector<AlignmentPart> parts = read_alignment_parts(entry, context, held);
  const std::vector<PartModel> models = read_part_models(parts, entry, context);
  SequenceMatcher matcher(tree, entry["alignment"], entry["drop_unmatched"].flag());
  Problems problems;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Alignment& block = parts[i].alignment;
    const std::vector<int> rows = matcher.rows(block.names, parts[i].gene);
    std::shared_ptr<const CharacterPatterns> characters;
    if (block.alphabet == Alphabet::kStandard)
      characters = read_characters(parts[i], models[i].spec, tree.tree(), rows, entry, context);
    partitions.push_back({parts[i].name, entry.place(), static_cast<int>(block.names.size()),
                          characters ? characters->whole()->site_count() : site_total(block),
                          characters
                              ? characters->whole()
                              : std::make_shared<const SitePatterns>(tree.tree(), block, rows),
                          models[i].spec});
    partitions.back().characters = characters;
    partitions.back().own_model = models[i].own;
    partitions.back().digest = digest_of(block, rows, tree);
    // The probability of characters that are known to vary is that of another observation.
    if (characters && models[i].spec.only_variable) partitions.back().digest *= 3;
    for (const int row : rows) partitions.back().has_sequence.push_back(row >= 0);
    partitions.back().approximate = entry["approximate"].flag();
    if (partitions.back().approximate) {
      Settings(entry).fill("approximation", R"("checked")");
      partitions.back().plain = entry["approximation"].text() == "plain";
      problems.attempt([&] { check_approximable(partitions.back(), entry["approximate"]); });
    }
  }
  matcher.add_notes(context);
  problems.raise();
}

std::vector<BranchHessian> read_hessian_file(const std::filesystem::path& path,
                                             const Settings& entry) {
  std::vector<BranchHessian> blocks = parse_hessians(read_text(path), path.string());
  blocks.resize(blocks_in_use(entry, std::ssize(blocks)));
  return blocks;
}

LengthTransform read_transform(const Settings& entry) {
  using enum LengthTransform;
  const std::string name = entry.has("transform") ? entry["transform"].text() : "";
  if (name == "arcsine") return kArcsine;
  if (name == "sqrt") return kSqrt;
  if (name == "log") return kLog;
  return name == "none" ? kNone : kPadded;
}

void read_hessians(const Settings& entry, const TreeInput& tree, Context& context,
                   std::vector<PartitionInput>& partitions) {
  const std::filesystem::path path = context.path(entry["hessian"]);
  const std::vector<BranchHessian> blocks = read_hessian_file(path, entry);
  const int states = entry["alphabet"].text() == "dna" ? 4 : 20;
  SequenceMatcher matcher(tree, entry["hessian"], std::nullopt);
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const std::vector<int> rows = matcher.rows(blocks[i].names);
    std::vector<int> tip_of_node(blocks[i].names.size(), -1);
    for (std::size_t tip = 0; tip < rows.size(); ++tip) {
      if (rows[tip] >= 0) tip_of_node[rows[tip]] = static_cast<int>(tip);
    }
    const auto surface = std::make_shared<const QuadraticSurface>(
        tree.tree(), blocks[i], tip_of_node, states, read_transform(entry));
    pass_on_remarks(*surface, context);
    partitions.push_back({.name = block_name(data_name(path), i, blocks.size()),
                          .place = entry.place(),
                          .sequences = (surface->size() + 3) / 2,
                          .approximation = Approximation{{surface}},
                          .digest = joined_digest(digest_of(blocks[i]) + states,
                                                  static_cast<int>(read_transform(entry)))});
  }
  matcher.add_notes(context);
}

std::string name_of_lengths(const Settings& entry) {
  const std::filesystem::path path = entry["lengths"].text().substr(0, PATH_MAX);
  return path.is_absolute() ? data_name(path) : "lengths";
}

void read_lengths(const Settings& entry, const TreeInput& tree, Context& context,
                  std::vector<PartitionInput>& partitions) {
  const auto lengths = std::make_shared<const ObservedLengths>(
      match_lengths(read_length_tree(entry, context), entry, tree, context));
  const auto tips = lengths->has_data.begin();
  partitions.push_back(
      {.name = name_of_lengths(entry),
       .place = entry.place(),
       .sequences = static_cast<int>(std::count(tips, tips + tree.tree().tip_count(), true)),
       .sites = lengths->sites,
       .lengths = lengths,
       .digest = digest_of(*lengths, tree)});
}

void validate_entry(Settings& entry) {
  entry.validate(entry.has("hessian")   ? hessian_options()
                 : entry.has("lengths") ? length_options()
                                        : data_options());
}

void note_bare_tips(const std::vector<PartitionInput>& partitions, const TreeInput& tree,
                    Context& context) {
  std::vector<std::string> bare;
  for (int tip = 0; tip < tree.tree().tip_count() && !partitions.empty(); ++tip) {
    if (std::none_of(partitions.begin(), partitions.end(),
                     [&](const PartitionInput& p) { return p.has_data(tip); })) {
      bare.push_back(tree.tip_names()[tip]);
    }
  }
  if (bare.empty()) return;
  context.notes.push_back("tips with no sequence, which are dated from the prior: " +
                          short_list(bare, 30));
}

}  // namespace

std::vector<PartitionSize> measure_data(Settings& entry, Context& context) {
  validate_entry(entry);
  if (entry.has("lengths")) {
    const ParsedTree given = read_length_tree(entry, context);
    std::size_t tips = 0;
    for (int v = 0; v < given.node_count(); ++v) tips += given.is_tip(v) ? 1 : 0;
    return {{name_of_lengths(entry), tips, entry["sites"].number(), "lengths"}};
  }
  std::vector<PartitionSize> sizes;
  if (entry.has("hessian")) {
    const std::filesystem::path path = context.path(entry["hessian"]);
    const std::vector<BranchHessian> blocks = read_hessian_file(path, entry);
    for (const BranchHessian& block : blocks) {
      sizes.push_back({block_name(data_name(path), sizes.size(), blocks.size()),
                       (block.lengths.size() + 3) / 2, 0, "hessian"});
    }
    return sizes;
  }
  for (const AlignmentPart& part : read_alignment_parts(entry, context)) {
    sizes.push_back({part.name, part.alignment.names.size(), site_total(part.alignment),
                     alphabet_name(part.alignment.alphabet)});
  }
  return sizes;
}

void pass_on_remarks(const QuadraticSurface& surface, Context& context) {
  std::ranges::copy(surface.notes(), std::back_inserter(context.notes));
  std::ranges::copy(surface.warnings(), std::back_inserter(context.warnings));
}

std::vector<PartitionInput> read_data(Config& config, const TreeInput& tree, Problems& problems,
                                      const HeldAlignment* held) {
  std::vector<PartitionInput> partitions;
  for (Settings& entry : config.settings()["data"].items()) {
    problems.attempt([&] {
      validate_entry(entry);
      // That construction is for repeating a run of MCMCtree, so the likelihood is its own too.
      if (entry.has("hessian") &&
          config.settings()["tree_prior"].says("construction", "mcmctree_c"))
        entry.fill("transform", R"("arcsine")");
      if (entry.has("lengths")) {
        read_lengths(entry, tree, config.context(), partitions);
      } else if (entry.has("hessian")) {
        read_hessians(entry, tree, config.context(), partitions);
      } else {
        read_alignment(entry, tree, config.context(), held, partitions);
      }
    });
  }
  std::set<std::string> taken;
  for (std::size_t i = 0; i < partitions.size(); ++i) {
    while (!taken.insert(partitions[i].name).second)
      partitions[i].name += fmt::format("_{}", i + 1);
  }
  note_bare_tips(partitions, tree, config.context());
  config.data_digest = 0;
  for (const PartitionInput& partition : partitions) config.data_digest += partition.digest;
  return partitions;
}

}  // namespace stemcrown
