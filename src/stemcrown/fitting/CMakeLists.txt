find_library(NLOPT_LIBRARY NAMES nlopt nlopt_cxx REQUIRED)
stemcrown_library(fitting PUBLIC stemcrown::core PRIVATE ${NLOPT_LIBRARY})
