#pragma once

#include <nlohmann/json.hpp>

#include "dating/analysis.hpp"

namespace stemcrown {

std::vector<Option> compare_options();

/// One run of a comparison.
struct Alternative {
  std::string name;
  std::string folder;  ///< Safe as the name of one, and distinct.
  Json config;         ///< Complete, and known to be sound.
  std::string why_no_evidence{};
};

/// A config as it was written, without its `compare`, and with the time scale of its analysis.
Json with_scale_held(Json as_written, const Analysis& given);

/// The analysis as given, and then those of `compare.alternatives`, or else the usual ones. `held`
/// is from with_scale_held(), and `config` has been read as `given`. Throws one InputError with
/// the problems of them all.
std::vector<Alternative> plan_alternatives(Config& config, const Json& held, const Analysis& given);

}  // namespace stemcrown
