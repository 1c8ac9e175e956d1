#include "inputs/data_digest.hpp"

#include <fmt/format.h>

#include <bit>
#include <climits>
#include <nlohmann/json.hpp>

#include "stemcrown/io/text_file.hpp"

namespace stemcrown {
namespace {

// The last step of SplitMix64. It leaves 0 as it is, so a site with no data adds nothing.
std::uint64_t scrambled(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

std::uint64_t name_digest(std::string name) {
  std::ranges::replace(name, ' ', '_');
  return digest_of(name);
}

// By node, of the two sets of tips that its branch parts.
std::vector<std::uint64_t> split_digests(const TreeInput& input) {
  const Tree& tree = input.tree();
  std::vector<std::uint64_t> digests(tree.node_count());
  for (const int v : tree.postorder()) {
    digests[v] = tree.is_tip(v) ? name_digest(input.tip_names()[v])
                                : digests[tree.left(v)] + digests[tree.right(v)];
  }
  for (const std::uint64_t all = digests.back(); std::uint64_t & digest : digests)
    digest = std::min(digest, all - digest);
  return digests;
}

std::uint64_t ordered_digest(std::span<const double> numbers) {
  std::uint64_t digest = 0;
  for (const double number : numbers)
    digest = joined_digest(digest, std::bit_cast<std::uint64_t>(number));
  return digest;
}

}  // namespace

std::uint64_t joined_digest(std::uint64_t first, std::uint64_t second) {
  return scrambled(first * 0x9e3779b97f4a7c15U + second + 1);
}

std::uint64_t digest_of(std::string_view text) {
  std::uint64_t digest = 0;
  for (const char letter : text) digest = joined_digest(digest, static_cast<unsigned char>(letter));
  return digest;
}

std::uint64_t digest_of(const Alignment& alignment, std::span<const int> rows,
                        const TreeInput& tree) {
  std::vector<std::uint64_t> columns(alignment.weights.size());
  std::array<std::uint64_t, 256> codes{};  // They are made as their letters are met.
  for (std::size_t tip = 0; tip < rows.size(); ++tip) {
    if (rows[tip] < 0) continue;
    const std::uint64_t name = name_digest(tree.tip_names()[tip]) | 1U;
    for (std::size_t site = 0; const char cell : alignment.rows[rows[tip]]) {
      std::uint64_t& code = codes[static_cast<unsigned char>(cell)];
      if (code == 0 && cell != '-') {
        code = joined_digest(
            static_cast<std::uint64_t>(alignment.alphabet),
            alignment.alphabet == Alphabet::kStandard ? alignment.states_of(cell) : cell);
      }
      columns[site++] += name * code;
    }
  }
  std::uint64_t digest = 0;
  for (std::size_t site = 0; site < columns.size(); ++site)
    digest += scrambled(columns[site]) * std::llround(1024 * alignment.weights[site]);
  return digest;
}

std::uint64_t digest_of(const BranchHessian& block) {
  std::uint64_t digest = 0;
  for (std::size_t v = 0; v < block.names.size(); ++v)
    digest = joined_digest(digest + block.parents[v], name_digest(block.names[v]));
  for (const auto* numbers : {&block.lengths, &block.gradient, &block.hessian})
    digest = joined_digest(digest, ordered_digest(*numbers));
  return digest;
}

std::uint64_t digest_of(const ObservedLengths& observed, const TreeInput& tree) {
  const std::vector<std::uint64_t> splits = split_digests(tree);
  std::uint64_t digest = 0;
  for (std::size_t v = 0; v < observed.branch_of.size(); ++v) {
    if (observed.branch_of[v] < 0) continue;
    // A length may be a sum, whose last bits depend on the order of its terms.
    const auto length = static_cast<float>(observed.lengths[observed.branch_of[v]]);
    digest += joined_digest(splits[v], std::bit_cast<std::uint32_t>(length));
  }
  return joined_digest(digest, std::llround(observed.sites));
}

std::string data_digest_text(Config& config) {
  std::uint64_t digest = config.data_digest;
  // There is no telling which of a factor's settings choose its data, so all of them count.
  const Json factors = config.settings().json().value("factors", Json::array()).flatten();
  for (const auto& item : factors.items()) {
    if (item.value().is_null()) continue;
    std::string text =
        item.value().is_string() ? item.value().get<std::string>() : item.value().dump();
    if (const std::filesystem::path path(text.substr(0, PATH_MAX));
        config.context().files().contains(path) && is_regular_file(path))
      text = read_text(path);
    digest += joined_digest(digest_of(item.key()), digest_of(text));
  }
  return fmt::format("{:016x}", digest);
}

}  // namespace stemcrown
