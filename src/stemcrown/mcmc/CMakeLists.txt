stemcrown_library(mcmc PUBLIC stemcrown::core PRIVATE fmt::fmt Eigen3::Eigen)
