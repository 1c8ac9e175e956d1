stemcrown_library(core PUBLIC Boost::headers PRIVATE fmt::fmt Threads::Threads)
