#pragma once

#include "results/job.hpp"

namespace stemcrown {

/// What `check` has found so far, to which each command adds.
struct Inspection {
  Job& job;
  Json as_written;        ///< The config, before its sections take their defaults.
  bool has_tree = false;  ///< One that can be read.
  int tree_count = 0;     ///< In its file.
  bool has_calibration_labels = false;
  bool tree_has_other_use = false;  ///< Than being dated.
  std::string text{};               ///< For the terminal.

  bool has(const std::string& key) const { return job.config.settings().has(key); }
  void say(const std::string& line) { text += line + '\n'; }

  /// Reads a copy of the config, and keeps its problems and warnings.
  void try_to_read(const std::function<void(Config&)>& read) {
    Config copy(job.config, as_written);
    job.problems.attempt([&] { read(copy); });
    copy.tell(job.listener);
  }
};

}  // namespace stemcrown
