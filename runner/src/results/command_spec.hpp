#pragma once

#include "config/config.hpp"

namespace stemcrown {

class Job;
struct Inspection;

/// All that the rest of the program knows of a command. commands.cpp lists them.
struct CommandSpec {
  const char* name;
  const char* description;
  Outcome (*run)(Job&);
  ConfigKeys keys{};
  /// For `check`: reads all that the command would, and computes nothing. It is called for every
  /// config, and does nothing for one that is not meant for this command.
  void (*check)(Inspection&) = nullptr;
  void (*add_components)(Registry&) = nullptr;
  /// A pattern for the files that only this command writes, and so replaces.
  const char* more_files = "";
  bool can_resume = false;
  bool uses_cluster = false;
  /// Whether a config with its section may have a tree that is not meant to be dated.
  bool takes_dated_tree = false;
  /// Whether faulty keys of the top level go to Job::problems, instead of being thrown.
  bool collects_problems = false;
};

}  // namespace stemcrown
