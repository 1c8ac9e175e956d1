add_executable(stemcrown main.cpp terminal.cpp)
target_link_libraries(stemcrown PRIVATE stemcrown::analysis CLI11::CLI11 spdlog::spdlog)
set_target_properties(stemcrown PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
stemcrown_settings(stemcrown)
# Nothing here is hot, and the parser and the logger are slow to optimise.
target_compile_options(stemcrown PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
