find_package(Java 17 REQUIRED COMPONENTS Development)
file(REAL_PATH ${Java_JAVAC_EXECUTABLE} javac)
find_path(JNI_INCLUDE_DIR jni.h HINTS ${javac}/../../include REQUIRED)
find_path(JNI_PLATFORM_DIR jni_md.h HINTS ${JNI_INCLUDE_DIR} PATH_SUFFIXES linux darwin REQUIRED)
find_path(BEAST_JARS BEAST.base.jar PATHS /usr/share/beast2-mcmc REQUIRED DOC "The folder of BEAST 2.7's jars")
set(package ${CMAKE_CURRENT_BINARY_DIR}/packages/Stemcrown)

# It holds the C API, and finds Highway beside it, so the zip needs no library to be installed.
add_library(stemcrown_jni SHARED jni_prior.cpp jni_kernel.cpp ../c/c_api.cpp)
target_include_directories(stemcrown_jni PRIVATE ../c/include)
target_include_directories(stemcrown_jni SYSTEM PRIVATE ${JNI_INCLUDE_DIR} ${JNI_PLATFORM_DIR})
target_link_libraries(stemcrown_jni PRIVATE stemcrown::core)
stemcrown_settings(stemcrown_jni COLD)
set_target_properties(stemcrown_jni PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${package}/lib BUILD_WITH_INSTALL_RPATH ON UNITY_BUILD OFF
  INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)
get_target_property(highway_type hwy::hwy TYPE)
if(highway_type STREQUAL SHARED_LIBRARY)
  add_custom_command(TARGET stemcrown_jni POST_BUILD VERBATIM
    COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:hwy::hwy> ${package}/lib/$<TARGET_SONAME_FILE_NAME:hwy::hwy>)
endif()

configure_file(version.xml.in ${package}/version.xml @ONLY)
configure_file(${PROJECT_SOURCE_DIR}/docs/beast.md ${package}/doc/beast.md COPYONLY)
configure_file(${PROJECT_SOURCE_DIR}/LICENSE ${package}/doc/LICENSE COPYONLY)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.java)
file(GLOB shipped CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} examples/*.xml fxtemplates/*.xml)
foreach(file ${shipped})
  configure_file(${file} ${package}/${file} COPYONLY)
endforeach()
set(zip ${PROJECT_BINARY_DIR}/Stemcrown.v${PROJECT_VERSION}.zip)
add_custom_command(OUTPUT ${zip}
  DEPENDS ${sources} ${shipped} ${package}/version.xml ${package}/doc/beast.md stemcrown_jni
  COMMAND ${CMAKE_COMMAND} -E rm -rf classes
  COMMAND ${Java_JAVAC_EXECUTABLE} --release 17 -Xlint:all,-path $<$<BOOL:${STEMCROWN_WERROR}>:-Werror>
          -d classes -cp ${BEAST_JARS}/BEAST.base.jar:${BEAST_JARS}/launcher.jar ${sources}
  COMMAND ${Java_JAR_EXECUTABLE} cf ${package}/lib/stemcrown.jar -C classes .
  COMMAND ${Java_JAR_EXECUTABLE} cf ${package}/stemcrown.src.jar -C ${CMAKE_CURRENT_SOURCE_DIR}/src .
  COMMAND ${CMAKE_COMMAND} -E chdir ${package} ${CMAKE_COMMAND} -E tar cf ${zip} --format=zip
          version.xml stemcrown.src.jar doc examples fxtemplates lib
  COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(beast_package ALL DEPENDS ${zip})
