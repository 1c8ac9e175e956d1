#pragma once

#include "results/checkpoint.hpp"
#include "results/command_spec.hpp"
#include "results/summary_file.hpp"
#include "results/warning_log.hpp"

namespace stemcrown {

/// One use of a command, with what every command needs.
class Job {
 public:
  /// `top_level` has the keys of all commands, since one config may serve several.
  Job(const CommandSpec& command, const Request& asked, const Registry& registry,
      std::vector<Option> top_level, Listener& caller);

  /// Passes on the notes and warnings that have gathered in the config's context.
  void tell() { config.tell(listener); }
  /// Call it only once the input is known to be good, and before writing any file.
  void open_folder() { folder.open(config); }
  /// With the warnings so far.
  void write_report(const report::Page& page) const { folder.write(page, listener.warnings()); }
  /// Writes summary.json with every warning, if the folder was opened. It follows each command
  /// that returns, so only one that throws after writing its results calls it.
  void finish();

  const Request& request;
  WarningLog listener;
  ResultFolder folder;
  Checkpoint checkpoint;
  Problems problems;
  Config config;
  SummaryFile summary;

 private:
  ConfigOptions config_options(const CommandSpec& command);
};

}  // namespace stemcrown
