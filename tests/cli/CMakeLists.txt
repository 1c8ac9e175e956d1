stemcrown_test(cli stemcrown::commands stemcrown::io)
add_dependencies(cli_test stemcrown simulate_example sampler_example example_plugin check_slide old_plugin
                 clock_plugin)
add_library(old_plugin MODULE old_plugin/plugin.cpp)
stemcrown_settings(old_plugin)
add_library(clock_plugin MODULE clock_plugin/plugin.cpp)
target_link_libraries(clock_plugin PRIVATE stemcrown::program)
stemcrown_settings(clock_plugin COLD)

# Each class of the Python files is one test, run on the real program.
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
file(GLOB scripts CONFIGURE_DEPENDS *_test.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts})
foreach(script ${scripts})
  cmake_path(GET script STEM module)
  file(STRINGS ${script} classes REGEX "^class ")
  list(TRANSFORM classes REPLACE "^class ([A-Za-z0-9]+).*" "\\1")
  foreach(class ${classes})
    add_test(NAME ${class} COMMAND Python3::Interpreter -B -m unittest ${module}.${class}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${class} PROPERTIES LABELS cli
                         ENVIRONMENT STEMCROWN_BUILD=${PROJECT_BINARY_DIR}
                         SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
  endforeach()
endforeach()
stemcrown_look_inside(cli_test runner)
