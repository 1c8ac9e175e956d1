#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>

#include "stemcrown/commands/request.hpp"
#include "stemcrown/core/error.hpp"
#include "stemcrown/mcmc/defaults.hpp"

namespace stemcrown {

/// The version of the config and of summary.json.
inline constexpr int kFormatVersion = 1;

/// What some part of the program accepts in a config.
struct ConfigKeys {
  std::vector<Option> top_level{};
  /// The keys of the objects within that are not components, by the name that Option::holds uses.
  std::multimap<std::string, std::vector<Option>> sections{};
};

/// Those that Config itself reads.
ConfigKeys general_keys();

struct ConfigOptions {
  /// The seed if neither the request nor the config has one. By default it is random.
  std::optional<std::uint64_t> seed{};
  /// Those that a resumed run began with.
  Defaults::Values defaults{};
  /// If given, faulty keys of the top level go here and are dropped, instead of being thrown.
  Problems* faults = nullptr;
};

/// What `compare` changes in the calibrations, wherever they were written.
struct CalibrationEdit {
  std::set<std::pair<std::string, std::string>> left_out{};  ///< By place and name.
  std::optional<double> root_max{};                          ///< A bound to add.
};

/// A config whose top level has been validated, and whose plugins are loaded.
class Config {
 public:
  /// The file may also be a summary.json, whose `config` is then used.
  Config(const Request& request, Registry registry, std::vector<Option> top_level,
         const ConfigOptions& options = {});
  /// Other settings, with the same name, folder and components. `defaults` come before today's.
  Config(const Config& other, const Json& json, Defaults::Values defaults = {});
  ~Config();

  const std::filesystem::path& path() const { return path_; }
  Settings& settings() { return settings_; }
  const Settings& settings() const { return settings_; }
  Context& context() { return context_; }
  const Defaults& defaults() const { return defaults_; }
  Defaults& defaults() { return defaults_; }
  std::uint64_t seed() const;
  /// Empty if there is none.
  std::string time_unit() const;
  /// The object at `key`, validated. It is added if absent.
  Settings section(const std::string& key, const std::vector<Option>& options);
  /// Passes on the notes that have gathered in the context.
  void tell(Listener& listener);

  /// No copy inherits it.
  CalibrationEdit calibration_edit;
  /// Of the contents of `data`, once they have been read.
  std::uint64_t data_digest = 0;

 private:
  void drop_faulty_keys();

  std::filesystem::path path_;
  std::shared_ptr<Registry> registry_;
  std::shared_ptr<const std::vector<Option>> top_level_;
  std::unique_ptr<Json> json_;
  Defaults defaults_;
  Settings settings_;
  Context context_;
};

}  // namespace stemcrown
