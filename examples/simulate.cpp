// Makes the files of examples/data: a small tree with two genes and a trait, and a larger dated
// tree with a radiation whose members also differ in their traits.

#include <fmt/format.h>

#include <array>
#include <exception>
#include <numeric>

#include "stemcrown/io/output/fasta.hpp"
#include "stemcrown/io/output/newick.hpp"
#include "stemcrown/io/output/output_file.hpp"
#include "stemcrown/simulation/branch_rates.hpp"
#include "stemcrown/simulation/sequences.hpp"
#include "stemcrown/simulation/shifted_trees.hpp"
#include "stemcrown/traits/placements.hpp"
#include "stemcrown/traits/states.hpp"

namespace stemcrown {
namespace {

struct Gene {
  const char* file;
  int sites;
  double relative_rate;
  double kappa;
};

constexpr std::array kGenes{Gene{"gene1.fasta", 1500, 1, 4}, Gene{"gene2.fasta", 600, 2, 8}};

std::string true_ages(const DatedTree& dated, const std::vector<std::string>& names) {
  const Tree& tree = dated.tree;
  std::string table = "taxon1\ttaxon2\tage\n";
  for (int v = tree.root(); v >= tree.tip_count(); --v) {
    table += fmt::format("{}\t{}\t{:.4f}\n", names[tree.first_tip(v)],
                         names[tree.first_tip(tree.right(v))], dated.ages[v]);
  }
  return table;
}

traits::Matrix evolve(const DatedTree& dated, const traits::Painting& painting,
                      const traits::Model& model, const std::vector<double>& coefficients,
                      Rng& rng) {
  traits::Data rows{std::vector<int>(dated.tree.tip_count()), {}};
  std::iota(rows.tips.begin(), rows.tips.end(), 0);
  const traits::Phylogeny phylogeny(
      dated.tree, lengths_from_rates(dated.tree, dated.ages, strict_rates(dated.tree, 1)));
  return simulate_data(phylogeny, painting, model, rows,
                       traits::Vector::Map(coefficients.data(), std::ssize(coefficients)), rng);
}

void write_radiation(const std::filesystem::path& folder) {
  Rng rng = make_rng(/*seed=*/1, /*stream=*/1);
  const TreeRecipe recipe{.process = std::make_shared<BirthDeath>(0.08, 0),
                          .start = 40,
                          .from_root = true,
                          .tips = 80,
                          .min_tips = 40,
                          .max_tips = 50,
                          .shifts = {{10, std::make_shared<BirthDeath>(0.35, 0)}}};
  const ShiftedTree made = simulate_tree(recipe, rng);
  const Tree& tree = made.dated.tree;
  const std::vector<int> regimes = traits::regimes_below(tree, made.shifted);
  const traits::Matrix rate{{0.02, 0.012}, {0.012, 0.015}};
  const traits::Matrix pull = 0.15 * traits::Matrix::Identity(2, 2);
  const traits::Model model{
      .kind = traits::Model::Kind::kOu, .regimes = {{rate, pull, 0}, {rate, pull, 1}}, .blocks = 2};
  const traits::Matrix values = evolve(
      made.dated, traits::Painting(regimes, {"mainland", "island"}), model, {3, 2, 4.5, 2.4}, rng);
  std::vector<std::string> names;
  std::string table = "species,size,limb,habitat\n";
  for (int tip = 0; tip < tree.tip_count(); ++tip) {
    names.push_back(fmt::format("sp{}", tip + 1));
    table += fmt::format("{},{:.4f},{:.4f},{}\n", names[tip], values(tip, 0), values(tip, 1),
                         regimes[tip] == 0 ? "mainland" : "island");
  }
  std::vector<double> durations = lengths_from_rates(tree, made.dated.ages, strict_rates(tree, 1));
  for (double& duration : durations) duration = std::round(1e6 * duration) / 1e6;
  write_atomically(folder / "radiation.nwk", to_newick(tree, names, durations));
  write_atomically(folder / "radiation.csv", table);
}

void write_example(const std::filesystem::path& folder) {
  const std::vector<std::string> names{"Alvia", "Brona", "Cerix", "Dolma", "Evara", "Fenix",
                                       "Galor", "Hesta", "Ivora", "Jorin", "Kelta", "Lumia"};
  Rng rng = make_rng(/*seed=*/1);
  const DatedTree dated = simulate_tree_from_root(BirthDeath(/*birth=*/0.06, /*death=*/0.02),
                                                  static_cast<int>(names.size()),
                                                  /*root_age=*/60, rng);
  const Tree& tree = dated.tree;
  const auto rates = simulate_lognormal_rates(tree, /*mean=*/0.002, /*variance=*/0.1, rng);

  std::filesystem::create_directories(folder);
  write_atomically(folder / "tree.nwk", to_newick(tree, names, {}));
  write_atomically(folder / "true-ages.tsv", true_ages(dated, names));
  for (const Gene& gene : kGenes) {
    std::vector<double> lengths = lengths_from_rates(tree, dated.ages, rates);
    for (double& length : lengths) length *= gene.relative_rate;
    const SubstitutionParameters hky{.exchangeabilities = {1, gene.kappa, 1, 1, gene.kappa, 1},
                                     .frequencies = {0.3, 0.2, 0.2, 0.3},
                                     .gamma_categories = 4,
                                     .gamma_shape = 0.7};
    Alignment alignment = simulate_sequences(tree, lengths, hky, gene.sites, rng);
    alignment.names = names;
    write_atomically(folder / gene.file, to_fasta(alignment));
  }
  const traits::Matrix sizes =
      evolve(dated, traits::Painting(), {.regimes = {{traits::Matrix{{0.01}}}}}, {3}, rng);
  std::string table = "species,size\n";
  for (int tip = 0; tip < tree.tip_count(); ++tip)
    table += fmt::format("{},{:.4f}\n", names[tip], sizes(tip, 0));
  write_atomically(folder / "sizes.csv", table);
  write_radiation(folder);
}

}  // namespace
}  // namespace stemcrown

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: simulate_example FOLDER\n", stderr);
    return 2;
  }
  try {
    stemcrown::write_example(argv[1]);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
