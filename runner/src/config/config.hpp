#pragma once

#include <cstdint>
#include <memory>

#include "config/options.hpp"
#include "config/warning_log.hpp"
#include "stemcrown/core/error.hpp"
#include "stemcrown/mcmc/defaults.hpp"

namespace stemcrown {

struct ConfigOptions {
  /// The seed if neither the request nor the config has one. By default it is random.
  std::optional<std::uint64_t> seed{};
  /// Those that a resumed run began with.
  Defaults::Values defaults{};
  /// If given, faulty keys of the top level go here and are dropped, instead of being thrown.
  Problems* faults = nullptr;
};

/// A config whose top level has been validated, and whose plugins are loaded.
class Config {
 public:
  /// The file may also be a summary.json, whose `config` is then used.
  Config(const Request& request, Registry registry, const ConfigOptions& options = {});
  /// Other settings, with the same name, folder and components.
  Config(const Config& other, const Json& json);
  ~Config();

  const std::filesystem::path& path() const { return path_; }
  Settings& settings() { return settings_; }
  Context& context() { return context_; }
  const Defaults& defaults() const { return defaults_; }
  std::uint64_t seed() const;
  /// Empty if there is none.
  std::string time_unit() const;
  /// The object at `key`, validated. It is added if absent.
  Settings section(const std::string& key, const std::vector<Option>& options);
  /// The listener for a command to use, so that its warnings also reach its files.
  Listener& listen(Listener& caller) { return log_.emplace(caller); }
  const std::vector<std::string>& warnings() const { return log_.value().warnings(); }
  /// Passes on the notes that have gathered in the context.
  void tell(Listener& listener);

 private:
  void drop_faulty_keys();

  std::filesystem::path path_;
  std::shared_ptr<Registry> registry_;
  std::unique_ptr<Json> json_;
  Defaults defaults_;
  Settings settings_;
  Context context_;
  std::optional<WarningLog> log_;
};

}  // namespace stemcrown
