// Makes the files of examples/data: a birth-death tree, lognormal branch rates, and two genes.

#include <fmt/format.h>

#include <array>
#include <exception>

#include "stemcrown/io/output/fasta.hpp"
#include "stemcrown/io/output/newick.hpp"
#include "stemcrown/io/output/output_file.hpp"
#include "stemcrown/simulation/branch_rates.hpp"
#include "stemcrown/simulation/sequences.hpp"
#include "stemcrown/simulation/trees.hpp"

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
