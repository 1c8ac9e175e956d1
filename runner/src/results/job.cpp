#include "results/job.hpp"

namespace stemcrown {

Job::Job(const CommandSpec& command, const Request& asked, const Registry& registry,
         std::vector<Option> top_level, Listener& caller)
    : request(asked),
      listener(caller),
      folder(asked, command.can_resume, command.more_files),
      checkpoint(asked, folder),
      config(asked, registry, std::move(top_level), config_options(command)),
      summary(command.name, config) {}

ConfigOptions Job::config_options(const CommandSpec& command) {
  ConfigOptions options = checkpoint.config_options();
  if (command.collects_problems) options.faults = &problems;
  return options;
}

void Job::finish() {
  for (const std::string& warning : config.context().warnings) listener.warn(warning);
  if (folder.is_open()) summary.write(folder, listener.warnings());
}

}  // namespace stemcrown
