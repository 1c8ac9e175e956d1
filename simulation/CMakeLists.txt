stemcrown_library(simulation PUBLIC stemcrown::core stemcrown::likelihoods PRIVATE fmt::fmt)
