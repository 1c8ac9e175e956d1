#pragma once

#include <memory>

#include "stemcrown/core/cluster.hpp"

namespace stemcrown {

/// The processes that mpirun or srun started together, or else just this one. Throws InputError if
/// there are several and the program was built without MPI.
std::shared_ptr<const Cluster> join_cluster();

}  // namespace stemcrown
