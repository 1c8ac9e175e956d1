#pragma once

#include <cstdint>
#include <memory>

#include "stemcrown/analysis/commands.hpp"

namespace stemcrown {

/// The version of the config and of summary.json.
inline constexpr int kFormatVersion = 1;

/// The keys of a config, and of those of its sections that are not components.
std::vector<Option> config_options();
std::vector<Option> calibration_options();
std::vector<Option> data_options();
std::vector<Option> hessian_options();
std::vector<Option> mcmc_options();
std::vector<Option> prior_options();

/// A config file whose top level has been validated.
class Config {
 public:
  /// The file may also be a summary.json, whose `config` is then used.
  Config(const Request& request, const Registry& registry);
  ~Config();

  Settings& settings() { return settings_; }
  Context& context() { return context_; }
  std::uint64_t seed() const;
  /// Passes on the notes that have gathered in the context.
  void tell(Listener& listener);

 private:
  std::unique_ptr<Json> json_;
  Settings settings_;
  Context context_;
};

}  // namespace stemcrown
