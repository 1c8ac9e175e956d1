#pragma once

#include "results/command_spec.hpp"

namespace stemcrown {

struct TableRow {
  CommandSpec spec;
  Outcome (*entry)(const Request&, const Registry&, Listener&);  ///< Its public function.
};

/// Every command, in the order of the help, of the keys and of the checks.
const std::vector<TableRow>& command_table();

/// All that a config may hold.
ConfigKeys all_config_keys();

}  // namespace stemcrown
