#pragma once

#include <cstdlib>
#include <map>
#include <string>

namespace stemcrown {

inline void require(bool holds) {
  if (!holds) std::abort();
}

/// Any input must give a sound result or an InputError.
using FuzzTarget = void (*)(const std::string&);

/// Each fuzzer has its own. They are named as their folders of seeds are.
std::map<std::string, FuzzTarget> fuzz_targets();

}  // namespace stemcrown
