add_executable(exact_prior_example exact_prior.cpp)
target_link_libraries(exact_prior_example PRIVATE stemcrown::core)
stemcrown_settings(exact_prior_example)

add_executable(simulate_example simulate.cpp)
target_link_libraries(simulate_example PRIVATE stemcrown::simulation stemcrown::io fmt::fmt)
stemcrown_settings(simulate_example)
