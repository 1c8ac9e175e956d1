stemcrown_library(commands COLD PUBLIC stemcrown::moves
                  PRIVATE stemcrown::io stemcrown::report stemcrown::shifts stemcrown::simulation
                          stemcrown::traits fmt::fmt ${CMAKE_DL_LIBS})
target_compile_definitions(stemcrown_commands PRIVATE BOOST_DLL_USE_STD_FS)
add_subdirectory(cli)
