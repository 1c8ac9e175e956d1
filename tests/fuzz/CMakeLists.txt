# scripts/fuzz builds these with clang. Elsewhere they are only for the linter.
function(stemcrown_fuzzer name)
  add_executable(${name}_fuzzer EXCLUDE_FROM_ALL main.cpp ${name}s.cpp)
  target_link_libraries(${name}_fuzzer PRIVATE ${ARGN})
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  stemcrown_settings(${name}_fuzzer COLD)
endfunction()

stemcrown_fuzzer(parser stemcrown::io stemcrown::likelihoods)
stemcrown_fuzzer(input stemcrown::commands stemcrown::io stemcrown::traits)
stemcrown_look_inside(input_fuzzer runner)
