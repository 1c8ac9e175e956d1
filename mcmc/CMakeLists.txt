stemcrown_library(mcmc PUBLIC stemcrown::core nlohmann_json::nlohmann_json
                  PRIVATE fmt::fmt Eigen3::Eigen)
