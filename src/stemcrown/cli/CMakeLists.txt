add_executable(stemcrown main.cpp terminal.cpp)
target_link_libraries(stemcrown PRIVATE stemcrown::analysis CLI11::CLI11 spdlog::spdlog)
set_target_properties(stemcrown PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
stemcrown_settings(stemcrown)
