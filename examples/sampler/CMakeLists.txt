cmake_minimum_required(VERSION 3.25)
project(sampler CXX)

if(NOT TARGET stemcrown::core)
  find_package(stemcrown 0.2 REQUIRED)
endif()
add_executable(sampler_example sampler.cpp)
target_link_libraries(sampler_example PRIVATE stemcrown::core)
