#pragma once

#include "comparing/alternatives.hpp"
#include "comparing/finished_run.hpp"
#include "comparing/schedule.hpp"
#include "results/job.hpp"

namespace stemcrown {

using RunFunction = std::function<Outcome(const Request&, Listener&)>;

/// Removes the results of every run of an earlier comparison in the job's folder, and no other
/// file.
void remove_earlier_runs(Job& job);

/// Runs or resumes each in a folder of its own, warns of what they warned of, and returns those
/// that have samples. If `more_follows`, it leaves part of any time limit unused.
std::vector<FinishedRun> run_alternatives(std::span<const Alternative> alternatives,
                                          bool more_follows, Job& job, const RunFunction& run,
                                          Schedule& schedule);

}  // namespace stemcrown
