stemcrown_library(commands COLD PUBLIC stemcrown::analysis
                  PRIVATE stemcrown::shifts stemcrown::simulation fmt::fmt)
