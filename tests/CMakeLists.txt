find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# The program NAME_test, from every source file in the current folder.
function(stemcrown_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_test ${sources})
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${name}_test PRIVATE STEMCROWN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name}_test PRIVATE GTest::gmock_main rapidcheck fmt::fmt ${ARGN})
  stemcrown_settings(${name}_test COLD)
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST
                       PROPERTIES LABELS ${name} ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()

foreach(folder core io likelihoods support mcmc moves traits cli fuzz studies)
  add_subdirectory(${folder})
endforeach()
