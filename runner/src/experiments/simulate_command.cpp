#include "experiments/simulate_command.hpp"

#include <fmt/format.h>

#include "experiments/simulator.hpp"
#include "results/inspection.hpp"
#include "results/summary_file.hpp"
#include "results/watch.hpp"
#include "stemcrown/io/output/fasta.hpp"
#include "stemcrown/io/output/output_file.hpp"
#include "stemcrown/io/table.hpp"

namespace stemcrown {
namespace {

std::string node_rows(const Replicate& replicate, int number) {
  const auto& [tree, ages] = replicate.tree.dated;
  std::string rows;
  for (int v = 0; v <= tree.root(); ++v) {
    const std::vector<std::string> taxa = replicate.taxa(v);
    const bool has_rate = !replicate.rates.empty() && v != tree.root();
    rows += fmt::format("{}\t{}\t{}\t{}\t{}\n", number, taxa.front(), taxa.back(), ages[v],
                        has_rate ? fmt::to_string(replicate.rates[v]) : "NA");
  }
  return rows;
}

Record replicate_record(const Replicate& replicate, const TreeRecipe& recipe) {
  const auto& [tree, ages] = replicate.tree.dated;
  Record record{
      {"tips", tree.tip_count()}, {"root_age", ages.back()}, {"parameters", replicate.parameters}};
  for (std::size_t i = 0; i < recipe.shifts.size(); ++i) {
    const int v = replicate.tree.shifted[i];
    record["shifts"].push_back(
        {{"taxa", replicate.taxa(v)}, {"tips", tree.tips_below(v)}, {"age", recipe.shifts[i].age}});
  }
  return record;
}

// The files of all trees. The folder is opened with the first, since its recipe may prove faulty.
class SimulationFiles {
 public:
  SimulationFiles(Job& job, const Simulator& simulator) : job_(job), simulator_(simulator) {}

  void add(const Replicate& replicate, int number) {
    open();
    trees_->append(replicate.newick(true));
    nodes_->append(node_rows(replicate, number));
    const std::string stem = fmt::format("simulated{}", number);
    if (replicate.alignment) job_.folder.write(stem + ".fasta", to_fasta(*replicate.alignment));
    const std::string matrix = stem + "-characters.fasta";
    if (replicate.characters) job_.folder.write(matrix, to_fasta(*replicate.characters));
    if (!simulator_.makes_inputs()) return;
    job_.folder.write(
        stem + ".json",
        dump_json(simulator_.dating_config(replicate, stem + ".fasta", matrix), 1) + '\n');
  }

  void close() {
    open();
    trees_->close();
    nodes_->close();
  }

 private:
  void open() {
    if (trees_) return;
    job_.open_folder();
    trees_.emplace(job_.folder / "simulated.nwk");
    nodes_.emplace(job_.folder / "simulated-nodes.tsv");
    nodes_->append(tsv_line({"tree", "taxon1", "taxon2", "age", "rate"}));
  }

  Job& job_;
  const Simulator& simulator_;
  std::optional<OutputFile> trees_;
  std::optional<OutputFile> nodes_;
};

Outcome write_simulations(Job& job) {
  Config& config = job.config;
  Watch watch(job.listener);
  const Simulator simulator(config);
  watch.obey(config.settings(), {"simulate", "mcmc"});
  job.tell();
  SimulationFiles files(job, simulator);
  const int count = config.settings()["simulate"]["trees"].integer();
  std::vector<Record> records;
  double tips = 0;
  const bool whole = watch.for_each("trees", count, 1, [&](int i) {
    Rng rng = make_rng(config.seed(), i);
    const Replicate replicate = simulator.make(rng, watch.pulse());
    files.add(replicate, i + 1);
    records.push_back(replicate_record(replicate, simulator.recipe()));
    tips += replicate.tree.dated.tree.tip_count();
  });
  files.close();
  if (!whole)
    watch.explain(fmt::format("only {} of the {} trees were made", records.size(), count));
  job.summary.add_list("trees", records.size(), [&](std::size_t i) { return records[i]; });
  if (records.empty()) return {true, ""};
  return {!whole, fmt::format("trees: {}, with {:.1f} tips on average\n", records.size(),
                              tips / static_cast<double>(records.size()))};
}

// An experiment checks the simulation of each of its settings.
void check_simulation(Inspection& found) {
  if (found.has("simulate") && !found.has("experiment"))
    found.try_to_read([](Config& copy) { const Simulator checked(copy); });
}

}  // namespace

CommandSpec simulate_spec() {
  using enum Option::Type;
  return {
      .name = "simulate",
      .description = "Simulate dated trees, calibrations and alignments.",
      .run = write_simulations,
      .keys = {{Option{"simulate", kObject, "What `simulate` makes."}.holding("simulate")},
               {{"simulate", simulate_options()}, {"simulated_shift", simulated_shift_options()}}},
      .check = check_simulation,
      .more_files = R"(simulated(\.nwk|-nodes\.tsv|\d+(\.json|(-characters)?\.fasta)))"};
}

}  // namespace stemcrown
