stemcrown_library(likelihoods PUBLIC stemcrown::priors PRIVATE fmt::fmt hwy::hwy)
