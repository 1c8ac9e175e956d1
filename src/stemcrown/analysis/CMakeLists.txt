stemcrown_library(analysis COLD
                  PUBLIC stemcrown::moves stemcrown::io stemcrown::report stemcrown::traits
                  PRIVATE fmt::fmt ${CMAKE_DL_LIBS})
target_compile_definitions(stemcrown_analysis PRIVATE BOOST_DLL_USE_STD_FS)
