stemcrown_library(report COLD PUBLIC stemcrown::core PRIVATE fmt::fmt)
