stemcrown_library(priors PUBLIC stemcrown::mcmc PRIVATE fmt::fmt Eigen3::Eigen)
