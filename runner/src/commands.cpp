#include "stemcrown/commands/commands.hpp"

#include "check_command.hpp"
#include "command_table.hpp"
#include "comparing/compare_command.hpp"
#include "dating/likelihood_command.hpp"
#include "dating/prior_command.hpp"
#include "dating/run_command.hpp"
#include "experiments/experiment_command.hpp"
#include "experiments/simulate_command.hpp"
#include "init/init_command.hpp"
#include "inputs/data_digest.hpp"
#include "inputs/input_keys.hpp"
#include "results/job.hpp"
#include "shifts/shifts_command.hpp"
#include "stemcrown/likelihoods/substitution_spec.hpp"
#include "stemcrown/moves/moves.hpp"
#include "stemcrown/priors/components.hpp"
#include "traits/traits_command.hpp"

namespace stemcrown {
namespace {

Outcome perform(const CommandSpec& command, const Request& request, const Registry& registry,
                Listener& listener, const std::function<Outcome(Job&)>& work = {}) {
  Job job(command, request, registry, all_config_keys().top_level, listener);
  Outcome outcome = work ? work(job) : command.run(job);
  job.finish();
  return outcome;
}

}  // namespace

const std::vector<TableRow>& command_table() {
  static const std::vector<TableRow> kTable{
      {run_spec(), run_command},
      {prior_spec(), prior_command},
      {compare_spec(), compare_command},
      {check_spec(), check_command},
      {likelihood_spec(), likelihood_command},
      {shifts_spec(), shifts_command},
      {traits_spec(), traits_command},
      {simulate_spec(), simulate_command},
      {experiment_spec(), experiment_command},
  };
  return kTable;
}

Outcome run_command(const Request& request, const Registry& registry, Listener& listener) {
  return perform(run_spec(), request, registry, listener, [](Job& job) {
    Outcome outcome = run_spec().run(job);
    job.summary.add("data_digest", data_digest_text(job.config));
    return outcome;
  });
}

Outcome compare_command(const Request& request, const Registry& registry, Listener& listener) {
  const auto run = [&](const Request& one, Listener& its) {
    return run_command(one, registry, its);
  };
  return perform(compare_spec(), with_runs_as_config(request), registry, listener,
                 [&](Job& job) { return compare(job, run); });
}

Outcome prior_command(const Request& request, const Registry& registry, Listener& listener) {
  return perform(prior_spec(), request, registry, listener);
}

Outcome check_command(const Request& request, const Registry& registry, Listener& listener) {
  return perform(check_spec(), request, registry, listener);
}

Outcome likelihood_command(const Request& request, const Registry& registry, Listener& listener) {
  return perform(likelihood_spec(), request, registry, listener);
}

Outcome shifts_command(const Request& request, const Registry& registry, Listener& listener) {
  return perform(shifts_spec(), request, registry, listener);
}

Outcome traits_command(const Request& request, const Registry& registry, Listener& listener) {
  return perform(traits_spec(), request, registry, listener);
}

Outcome simulate_command(const Request& request, const Registry& registry, Listener& listener) {
  return perform(simulate_spec(), request, registry, listener);
}

Outcome experiment_command(const Request& request, const Registry& registry, Listener& listener) {
  return perform(experiment_spec(), request, registry, listener);
}

std::span<const Command> all_commands() {
  static const std::vector<Command> kCommands = [] {
    std::vector<Command> commands;
    for (const auto& [spec, entry] : command_table())
      commands.push_back({spec.name, spec.description, entry, spec.uses_cluster});
    return commands;
  }();
  return kCommands;
}

ConfigKeys all_config_keys() {
  ConfigKeys all = input_keys();
  const auto add = [&](const ConfigKeys& keys) {
    all.top_level.insert(all.top_level.end(), keys.top_level.begin(), keys.top_level.end());
    all.sections.insert(keys.sections.begin(), keys.sections.end());
  };
  for (const TableRow& row : command_table()) add(row.spec.keys);
  add(general_keys());
  return all;
}

Registry builtin_registry() {
  Registry registry;
  register_densities(registry);
  register_tree_priors(registry);
  register_clocks(registry);
  register_substitution_models(registry);
  moves::register_all(registry);
  for (const TableRow& row : command_table()) {
    if (row.spec.add_components != nullptr) row.spec.add_components(registry);
  }
  return registry;
}

void init_config(const std::filesystem::path& first, std::span<const std::filesystem::path> data,
                 const std::filesystem::path& out, const Registry& registry, Listener& listener) {
  write_new_config(first, data, out, config_schema(registry), listener);
}

Registry with_plugins(const Request& request, Registry registry) {
  return Config(request, std::move(registry), all_config_keys().top_level).context().registry();
}

}  // namespace stemcrown
