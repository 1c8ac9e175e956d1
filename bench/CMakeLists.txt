find_package(benchmark REQUIRED)
find_path(BEAGLE_INCLUDE_DIR libhmsbeagle/beagle.h PATH_SUFFIXES libhmsbeagle-1 REQUIRED)
find_library(BEAGLE_LIBRARY hmsbeagle REQUIRED)

# The program NAME_bench, from NAME.cpp. Benchmarks may use the tests' helpers.
function(stemcrown_bench name)
  add_executable(${name}_bench ${name}.cpp)
  target_include_directories(${name}_bench PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_bench PRIVATE benchmark::benchmark fmt::fmt ${ARGN})
  stemcrown_settings(${name}_bench)
endfunction()

stemcrown_bench(likelihood stemcrown::io stemcrown::likelihoods stemcrown::simulation
                Eigen3::Eigen ${BEAGLE_LIBRARY})
target_include_directories(likelihood_bench SYSTEM PRIVATE ${BEAGLE_INCLUDE_DIR})
stemcrown_bench(prior stemcrown::simulation)
stemcrown_bench(traits stemcrown::traits stemcrown::simulation)
