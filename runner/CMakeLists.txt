stemcrown_library(commands COLD PUBLIC stemcrown::moves
                  PRIVATE stemcrown::io stemcrown::report stemcrown::shifts stemcrown::simulation
                          stemcrown::traits fmt::fmt ${CMAKE_DL_LIBS})
target_compile_definitions(stemcrown_commands PRIVATE BOOST_DLL_USE_STD_FS)
# Under STEMCROWN_UNITY, each folder is one unit.
set_target_properties(stemcrown_commands PROPERTIES UNITY_BUILD_MODE GROUP)
get_target_property(sources stemcrown_commands SOURCES)
foreach(source ${sources})
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME group)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
add_subdirectory(cli)
