stemcrown_library(moves PUBLIC stemcrown::likelihoods PRIVATE fmt::fmt Eigen3::Eigen)
