# fmt is compiled in, so that the C library and the BEAST package do not need it at run time.
stemcrown_library(core PUBLIC Boost::headers
                  PRIVATE $<BUILD_INTERFACE:fmt::fmt-header-only> Threads::Threads
                          $<TARGET_NAME_IF_EXISTS:hwy::hwy>)
# Only the joint draw needs Highway. It is compiled apart, so that a program which uses the rest
# links without it.
set_source_files_properties(src/joint_draw.cpp src/joint_kernel.cpp src/branch_law.cpp
                            src/kernel/dating_kernel.cpp src/kernel/held_tree.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
