include(CMakeFindDependencyMacro)
find_dependency(Boost 1.74)
find_dependency(fmt)
find_dependency(Threads)
# stemcrown::core and stemcrown::c do without these.
find_package(Eigen3 QUIET NO_MODULE)
find_package(hwy QUIET)
find_package(nlohmann_json QUIET)

include(${CMAKE_CURRENT_LIST_DIR}/stemcrown-targets.cmake)
