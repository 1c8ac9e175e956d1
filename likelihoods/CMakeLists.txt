stemcrown_library(likelihoods PUBLIC stemcrown::priors PRIVATE fmt::fmt hwy::hwy Eigen3::Eigen)
# Highway includes these files again for each instruction set.
set_source_files_properties(src/sequence/kernel.cpp src/vector_math.cpp src/parsimony/fitch.cpp
                            src/sequence/rough_slopes.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
