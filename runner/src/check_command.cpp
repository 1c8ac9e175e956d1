#include "check_command.hpp"

#include <fmt/format.h>
#include <numeric>
#include "command_table.hpp"
#include "inputs/data_input.hpp"
#include "results/inspection.hpp"

namespace stemcrown {
namespace {

void count_tips(Inspection& found) {
  Job& job = found.job;
  const auto [text, source] = tree_text(job.config);
  const Settings& settings = job.config.settings();
  const int index = settings.has("tree_index") ? settings["tree_index"].integer() : 1;
  const ChosenTree chosen = parse_one_tree(text, source, index - 1);
  int tips = 0;
  for (int v = 0; v < chosen.tree.node_count(); ++v) {
    tips += chosen.tree.is_tip(v) ? 1 : 0;
    found.has_calibration_labels |= looks_like_calibration(chosen.tree.labels[v]);
  }
  found.tree_count = chosen.tree_count;
  found.as_written["tree"] = settings["tree"].json();
  job.summary.add("tips", tips);
  job.summary.add("tree_count", found.tree_count);
  found.say(fmt::format("tree {} of {}: {} tips", index, found.tree_count, tips));
}

void count_sites(Inspection& found) {
  Job& job = found.job;
  Record partitions = Record::array();
  for (Settings& entry : job.config.settings()["data"].items()) {
    job.problems.attempt([&] {
      for (const PartitionSize& size : measure_data(entry, job.config.context())) {
        partitions.push_back({{"name", size.name},
                              {"sequences", size.sequences},
                              {"sites", std::llround(size.sites)},
                              {"kind", size.kind}});
        found.say(fmt::format("partition {}: {} sequences, {}", size.name, size.sequences,
                              size.sites > 0
                                  ? fmt::format("{:.0f} sites of {}", size.sites, size.kind)
                                  : "as a Hessian"));
      }
    });
  }
  job.summary.add("partitions", partitions);
}

Outcome inspect(Job& job) {
  Inspection found{.job = job, .as_written = job.config.settings().json()};
  found.has_tree = found.has("tree") && job.problems.attempt([&] { count_tips(found); });
  count_sites(found);
  for (const TableRow& row : command_table())
    found.tree_has_other_use |= row.spec.takes_dated_tree && found.has(row.spec.name);
  for (const TableRow& row : command_table()) {
    if (row.spec.check != nullptr) row.spec.check(found);
  }

  Outcome outcome;
  std::set<std::string> seen;
  for (const std::string& problem : job.problems.found()) {
    if (seen.insert(problem).second) outcome.problems.push_back(problem);
  }
  found.say(seen.empty() ? "no problems" : fmt::format("problems: {}", seen.size()));
  outcome.table = found.text;
  job.summary.add("problems", outcome.problems);
  job.open_folder();
  return outcome;
}

}  // namespace

CommandSpec check_spec() {
  return {.name = "check",
          .description = "Read every input, say what it holds, and list every problem.",
          .run = inspect,
          .collects_problems = true};
}

}  // namespace stemcrown
