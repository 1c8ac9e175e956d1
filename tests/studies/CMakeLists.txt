add_executable(calibration_study calibration_study.cpp)
target_link_libraries(calibration_study PRIVATE sampler_checks CLI11::CLI11 fmt::fmt)
stemcrown_settings(calibration_study COLD)
