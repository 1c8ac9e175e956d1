#pragma once

#include "results/command_spec.hpp"

namespace stemcrown {

/// Its `run` is null: compare() takes that place.
CommandSpec compare_spec();

/// The request with its `runs`, if it has any, written as a config.
Request with_runs_as_config(Request request);

/// `run` is the command of that name.
Outcome compare(Job& job, const std::function<Outcome(const Request&, Listener&)>& run);

}  // namespace stemcrown
