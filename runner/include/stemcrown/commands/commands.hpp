#pragma once

#include <span>

#include "stemcrown/commands/request.hpp"

namespace stemcrown {

/// The commands that take a config. Each writes its files to request.out, and throws InputError on
/// bad input before it writes any. `check` returns its problems instead.
Outcome run_command(const Request& request, const Registry& registry, Listener& listener);
Outcome prior_command(const Request& request, const Registry& registry, Listener& listener);
Outcome compare_command(const Request& request, const Registry& registry, Listener& listener);
Outcome check_command(const Request& request, const Registry& registry, Listener& listener);
Outcome likelihood_command(const Request& request, const Registry& registry, Listener& listener);
Outcome shifts_command(const Request& request, const Registry& registry, Listener& listener);
Outcome traits_command(const Request& request, const Registry& registry, Listener& listener);
Outcome simulate_command(const Request& request, const Registry& registry, Listener& listener);
Outcome experiment_command(const Request& request, const Registry& registry, Listener& listener);

struct Command {
  const char* name;
  const char* description;
  Outcome (*run)(const Request&, const Registry&, Listener&);
  bool uses_cluster = false;
};

std::span<const Command> all_commands();

/// Writes a commented config, and its schema beside it. `first` is a tree, or else MCMCtree's
/// control file, which takes no `data`. Replaces no file.
void init_config(const std::filesystem::path& first, std::span<const std::filesystem::path> data,
                 const std::filesystem::path& out, const Registry& registry, Listener& listener);

/// The registry with the components that the plugins of the request's config add.
Registry with_plugins(const Request& request, Registry registry);

/// A JSON Schema of configs, for completion in editors.
std::string config_schema(const Registry& registry);

/// Every component with its keys, for people.
std::string describe_components(const Registry& registry);

}  // namespace stemcrown
