#include "experiments/setting_defaults.hpp"

#include <fmt/format.h>
#include "results/migration.hpp"

namespace stemcrown {

SettingDefaults::SettingDefaults(Config& experiment, std::size_t number, const std::string& stage)
    : all_(experiment.defaults()),
      scope_(fmt::format("/experiment/settings/{}/{}", number, stage)) {}

Defaults::Values SettingDefaults::earlier() const {
  Defaults::Values found;
  for (const std::string& scope : {std::string(kEverySetting), scope_}) {
    const std::string start = scope + "/";
    for (auto at = all_.earlier.lower_bound(start);
         at != all_.earlier.end() && at->first.starts_with(start); ++at)
      found[at->first.substr(scope.size())] = at->second;
  }
  return found;
}

Defaults::Values SettingDefaults::keep(const Config& config, bool has_stand_in) {
  const Defaults& defaults = config.defaults();
  Defaults::Values kept;
  for (const auto& [pointer, value] : defaults.taken) {
    if (has_stand_in && !value.is_string() && !value.is_boolean()) continue;
    all_.taken[scope_ + pointer] = kept[pointer] = value;
    if (const auto today = defaults.passed_over.find(pointer); today != defaults.passed_over.end())
      all_.passed_over[scope_ + pointer] = today->second;
  }
  return kept;
}

}  // namespace stemcrown
