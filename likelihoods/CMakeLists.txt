stemcrown_library(likelihoods PUBLIC stemcrown::priors PRIVATE fmt::fmt hwy::hwy Eigen3::Eigen)
# Highway includes this file again for each instruction set.
set_source_files_properties(src/sequence/kernel.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
