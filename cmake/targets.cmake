# Compiler settings shared by every target of this project. COLD is for code that is not hot, and
# that JSON or the like makes slow to optimise.
function(stemcrown_settings target)
  cmake_parse_arguments(ARG "COLD" "" "" ${ARGN})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE
    $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wshadow -fno-math-errno -fno-semantic-interposition>)
  # g++ 12 reports overlaps that do not exist when strings are joined (its bug 105329).
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF
    POSITION_INDEPENDENT_CODE ON
    OPTIMIZE_DEPENDENCIES ON  # Lets make compile the libraries side by side.
    UNITY_BUILD ${STEMCROWN_UNITY}
    UNITY_BUILD_BATCH_SIZE 0)
  if(ARG_COLD)
    target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
  endif()
  if(STEMCROWN_UNITY)  # g++ takes each included source file for a header.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  endif()
  if(STEMCROWN_WERROR)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
  if(STEMCROWN_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${STEMCROWN_SANITIZE} -fno-sanitize-recover=all)
    target_link_options(${target} PRIVATE -fsanitize=${STEMCROWN_SANITIZE})
  endif()
endfunction()

# The library stemcrown::NAME, from the sources in src/, or those in or EXCEPT one FOLDER of it.
# Only include/ is seen by others and installed, so an include against the layering does not compile.
function(stemcrown_library name)
  cmake_parse_arguments(ARG "" "FOLDER;EXCEPT" "PUBLIC;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} src/*.cpp)
  list(FILTER sources INCLUDE REGEX "^src/${ARG_FOLDER}")
  list(FILTER sources EXCLUDE REGEX "^src/${ARG_EXCEPT}/")
  add_library(stemcrown_${name} STATIC ${sources})
  add_library(stemcrown::${name} ALIAS stemcrown_${name})
  set_target_properties(stemcrown_${name} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(stemcrown_${name} PRIVATE src PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  set_property(GLOBAL APPEND PROPERTY STEMCROWN_HEADERS ${CMAKE_CURRENT_SOURCE_DIR}/include)
  # Only the headers of the traits need Eigen.
  list(TRANSFORM ARG_PRIVATE REPLACE "Eigen3::Eigen" "$<BUILD_INTERFACE:Eigen3::Eigen>")
  target_link_libraries(stemcrown_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  stemcrown_settings(stemcrown_${name} ${ARG_UNPARSED_ARGUMENTS})
  set_property(GLOBAL APPEND PROPERTY STEMCROWN_LIBRARIES stemcrown_${name})
endfunction()

# Links every library in full, whether the target uses it or not.
function(stemcrown_link_whole target)
  get_property(libraries GLOBAL PROPERTY STEMCROWN_LIBRARIES)
  if(APPLE)
    target_link_libraries(${target} PRIVATE -Wl,-all_load ${libraries})
  else()
    target_link_libraries(${target} PRIVATE -Wl,--whole-archive ${libraries} -Wl,--no-whole-archive)
  endif()
endfunction()

# Lets a test or a benchmark include the private headers of these folders.
function(stemcrown_look_inside target)
  list(TRANSFORM ARGN REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0/src")
  target_include_directories(${target} PRIVATE ${ARGN})
endfunction()
