# Compiler settings shared by every target of this project.
function(stemcrown_settings target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -fno-math-errno)
  # g++ 12 reports overlaps that do not exist when strings are joined (its bug 105329).
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF
    OPTIMIZE_DEPENDENCIES ON  # Lets make compile the libraries side by side.
    UNITY_BUILD ${STEMCROWN_UNITY}
    UNITY_BUILD_BATCH_SIZE 0)
  if(STEMCROWN_UNITY)  # g++ takes each included source file for a header.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  endif()
  if(STEMCROWN_WERROR)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
  if(STEMCROWN_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_link_options(${target} PRIVATE -fsanitize=address,undefined)
  endif()
endfunction()

# The library stemcrown::NAME, from every source file in and below the current folder.
function(stemcrown_library name)
  cmake_parse_arguments(ARG "" "" "PUBLIC;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(stemcrown_${name} STATIC ${sources})
  add_library(stemcrown::${name} ALIAS stemcrown_${name})
  target_include_directories(stemcrown_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
  target_link_libraries(stemcrown_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  stemcrown_settings(stemcrown_${name})
endfunction()
