stemcrown_library(likelihoods PUBLIC stemcrown::core PRIVATE fmt::fmt hwy::hwy)
