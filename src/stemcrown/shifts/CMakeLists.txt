stemcrown_library(shifts PUBLIC stemcrown::simulation stemcrown::fitting)
