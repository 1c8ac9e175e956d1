add_executable(simulate_example simulate.cpp)
target_link_libraries(simulate_example PRIVATE stemcrown::simulation stemcrown::traits stemcrown::io fmt::fmt)
stemcrown_settings(simulate_example COLD)

# These two are also projects of their own, for an installed Stemcrown.
add_subdirectory(sampler)
add_subdirectory(plugin)
stemcrown_settings(sampler_example)
foreach(target example_plugin check_slide)
  stemcrown_settings(${target} COLD)
endforeach()
