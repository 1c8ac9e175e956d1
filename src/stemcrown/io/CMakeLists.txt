stemcrown_library(io PUBLIC stemcrown::core PRIVATE fmt::fmt)
