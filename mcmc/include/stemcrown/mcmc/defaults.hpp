#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>

namespace stemcrown {

/// The defaults that a config takes, each by its JSON pointer.
struct Defaults {
  using Values = std::map<std::string, nlohmann::json>;

  /// Those of the run that is being resumed, which come before today's.
  Values earlier;
  Values taken;
  /// Today's, where an earlier one was taken instead.
  Values passed_over;
};

}  // namespace stemcrown
