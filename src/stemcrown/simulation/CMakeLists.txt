stemcrown_library(simulation PUBLIC stemcrown::core stemcrown::likelihoods)
