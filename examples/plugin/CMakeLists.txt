cmake_minimum_required(VERSION 3.25)
project(plugin CXX)

if(NOT TARGET stemcrown::program)
  find_package(stemcrown 0.1 REQUIRED)
endif()
# A plugin links no library: the program that loads it has them all.
add_library(example_plugin MODULE plugin.cpp)
target_link_libraries(example_plugin PRIVATE stemcrown::program)

add_executable(check_slide check_slide.cpp)
target_link_libraries(check_slide PRIVATE stemcrown::moves)
