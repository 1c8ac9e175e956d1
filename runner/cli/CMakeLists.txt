add_executable(stemcrown main.cpp launch.cpp terminal.cpp)
add_executable(stemcrown::program ALIAS stemcrown)
# Plugins take the library from the program, so it holds and exports all of that.
stemcrown_link_whole(stemcrown)
target_link_libraries(stemcrown PRIVATE CLI11::CLI11 spdlog::spdlog)
target_link_libraries(stemcrown INTERFACE Boost::headers nlohmann_json::nlohmann_json)
get_property(headers GLOBAL PROPERTY STEMCROWN_HEADERS)
target_include_directories(stemcrown INTERFACE
  "$<BUILD_INTERFACE:${headers}>" $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(stemcrown PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} ENABLE_EXPORTS ON EXPORT_NAME program)
stemcrown_settings(stemcrown COLD)

if(STEMCROWN_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
if(MPI_CXX_FOUND)
  target_link_libraries(stemcrown PRIVATE MPI::MPI_CXX)
  target_compile_definitions(stemcrown PRIVATE STEMCROWN_HAS_MPI)
endif()
