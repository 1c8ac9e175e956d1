#pragma once

#include "config/config.hpp"

namespace stemcrown {

/// The defaults of one setting's simulation or analysis. They are kept among the experiment's, and
/// so in its checkpoint, so that replicates added by a later release are of the same model.
class SettingDefaults {
 public:
  /// `number` is the setting's, and `stage` tells its configs apart.
  SettingDefaults(Config& experiment, std::size_t number, const std::string& stage);

  /// Those that the experiment began with; none unless it is resumed.
  Defaults::Values earlier() const;
  /// Keeps and returns those that a config has taken. Numbers may depend on the tree, so those of
  /// a config with a stand-in tree are left out.
  Defaults::Values keep(const Config& config, bool has_stand_in);

 private:
  Defaults& all_;
  std::string scope_;
};

}  // namespace stemcrown
