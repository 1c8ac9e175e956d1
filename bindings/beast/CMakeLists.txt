find_package(Java 17 REQUIRED COMPONENTS Development)
file(REAL_PATH ${Java_JAVAC_EXECUTABLE} javac)
find_path(JNI_INCLUDE_DIR jni.h HINTS ${javac}/../../include REQUIRED)
find_path(BEAST_JARS BEAST.base.jar PATHS /usr/share/beast2-mcmc REQUIRED DOC "The folder of BEAST 2.7's jars")
set(package ${CMAKE_CURRENT_BINARY_DIR}/packages/Stemcrown)

add_library(stemcrown_jni MODULE jni.cpp)
target_include_directories(stemcrown_jni SYSTEM PRIVATE ${JNI_INCLUDE_DIR} ${JNI_INCLUDE_DIR}/linux)
target_link_libraries(stemcrown_jni PRIVATE stemcrown::c)
stemcrown_settings(stemcrown_jni COLD)
set_target_properties(stemcrown_jni PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${package}/lib BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)

configure_file(version.xml.in ${package}/version.xml @ONLY)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.java)
file(GLOB examples CONFIGURE_DEPENDS examples/*.xml)
set(zip ${PROJECT_BINARY_DIR}/Stemcrown.v${PROJECT_VERSION}.zip)
add_custom_command(OUTPUT ${zip}
  DEPENDS ${sources} ${examples} stemcrown_jni stemcrown_c
  COMMAND ${Java_JAVAC_EXECUTABLE} --release 17 -Xlint:all,-path $<$<BOOL:${STEMCROWN_WERROR}>:-Werror>
          -d classes -cp ${BEAST_JARS}/BEAST.base.jar:${BEAST_JARS}/launcher.jar ${sources}
  COMMAND ${Java_JAR_EXECUTABLE} cf ${package}/lib/stemcrown.jar -C classes .
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_SONAME_FILE:stemcrown_c> ${package}/lib
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/examples ${package}/examples
  COMMAND ${CMAKE_COMMAND} -E chdir ${package} ${CMAKE_COMMAND} -E tar cf ${zip} --format=zip version.xml lib examples
  COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(beast_package ALL DEPENDS ${zip})
