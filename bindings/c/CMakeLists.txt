add_library(stemcrown_c SHARED c_api.cpp)
add_library(stemcrown::c ALIAS stemcrown_c)
target_include_directories(stemcrown_c PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(stemcrown_c PRIVATE stemcrown::core)
target_link_options(stemcrown_c PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
stemcrown_settings(stemcrown_c COLD)
# SOVERSION is STEMCROWN_API_VERSION. A C project that links this needs no C++ compiler.
set_target_properties(stemcrown_c PROPERTIES
  EXPORT_NAME c SOVERSION 1 CXX_VISIBILITY_PRESET hidden INTERFACE_COMPILE_FEATURES "")
