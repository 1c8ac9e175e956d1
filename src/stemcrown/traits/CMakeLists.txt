stemcrown_library(traits PUBLIC stemcrown::fitting Eigen3::Eigen PRIVATE fmt::fmt)
