stemcrown_library(analysis PUBLIC stemcrown::moves stemcrown::io PRIVATE fmt::fmt)
target_compile_definitions(stemcrown_analysis PRIVATE STEMCROWN_VERSION="${PROJECT_VERSION}")
