#pragma once

#include <memory>

#include "stemcrown/mcmc/cluster.hpp"

namespace stemcrown {

/// The processes that a launcher such as mpirun or srun started together, or else just this one.
/// Throws InputError if there are several and they cannot reach one another, as each would then
/// run the whole job.
std::shared_ptr<const Cluster> join_cluster();

}  // namespace stemcrown
