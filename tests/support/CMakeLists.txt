# What the tests of the sampler and the studies share.
add_library(sampler_checks STATIC rank_calibration.cpp reference_ages.cpp simulated_model.cpp
            simulated_surface.cpp)
target_include_directories(sampler_checks PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(sampler_checks PUBLIC stemcrown::moves stemcrown::simulation)
stemcrown_settings(sampler_checks COLD)
stemcrown_look_inside(sampler_checks likelihoods)
