# Only the joint draw needs Highway. It is compiled apart, so that a program which uses the rest
# links without it.
stemcrown_library(core PUBLIC Boost::headers
                  PRIVATE fmt::fmt Threads::Threads $<TARGET_NAME_IF_EXISTS:hwy::hwy>)
set_source_files_properties(src/joint_draw.cpp src/joint_kernel.cpp src/branch_law.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
