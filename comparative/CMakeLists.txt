find_library(NLOPT_LIBRARY NAMES nlopt nlopt_cxx REQUIRED)
stemcrown_library(fitting FOLDER fitting PUBLIC stemcrown::core PRIVATE ${NLOPT_LIBRARY})
stemcrown_library(shifts FOLDER shifts PUBLIC stemcrown::simulation stemcrown::fitting
                  PRIVATE Eigen3::Eigen)
stemcrown_library(traits FOLDER traits PUBLIC stemcrown::fitting stemcrown::moves Eigen3::Eigen
                  PRIVATE fmt::fmt)
