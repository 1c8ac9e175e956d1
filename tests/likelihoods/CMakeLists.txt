find_path(BEAGLE_INCLUDE_DIR libhmsbeagle/beagle.h PATH_SUFFIXES libhmsbeagle-1 REQUIRED)
find_library(BEAGLE_LIBRARY hmsbeagle REQUIRED)

stemcrown_test(likelihoods stemcrown::io stemcrown::likelihoods stemcrown::simulation
               Eigen3::Eigen hwy::hwy nlohmann_json::nlohmann_json ${BEAGLE_LIBRARY})
target_include_directories(likelihoods_test SYSTEM PRIVATE ${BEAGLE_INCLUDE_DIR})
stemcrown_look_inside(likelihoods_test likelihoods)
