find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 CONFIG REQUIRED)

Python3_add_library(stemcrown_python MODULE WITH_SOABI module.cpp)
# Plugins take the library from the module, as they do from the program.
get_property(libraries GLOBAL PROPERTY STEMCROWN_LIBRARIES)
target_link_libraries(stemcrown_python PRIVATE pybind11::headers -Wl,--whole-archive ${libraries} -Wl,--no-whole-archive)
stemcrown_settings(stemcrown_python COLD)
set(package ${PROJECT_BINARY_DIR}/python/stemcrown)
set_target_properties(stemcrown_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} CXX_VISIBILITY_PRESET hidden)
foreach(name __init__.py _core.pyi py.typed)
  configure_file(stemcrown/${name} ${package}/${name} COPYONLY)
endforeach()
install(DIRECTORY ${package} DESTINATION lib/python3/dist-packages PATTERN __pycache__ EXCLUDE)
