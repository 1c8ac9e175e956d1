#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "stemcrown/mcmc/registry.hpp"
#include "stemcrown/mcmc/sampler.hpp"

namespace stemcrown {

/// Such as "0.1.0".
std::string version();

/// Every built-in density, tree prior, clock, substitution model and move.
Registry builtin_registry();

/// Hears what a command has to say. The library itself prints nothing.
class Listener {
 public:
  virtual ~Listener() = default;
  virtual void note(const std::string& /*text*/) {}
  virtual void warn(const std::string& /*text*/) {}
  virtual void progress(const Progress& /*progress*/) {}
  virtual bool cancelled() { return false; }
};

struct Request {
  std::filesystem::path config;
  std::filesystem::path out;
  /// Overrides the config's. With neither, one is picked at random and recorded.
  std::optional<std::uint64_t> seed{};
  int threads = 1;
  bool overwrite = false;
  bool verify = false;
};

struct Outcome {
  bool stopped_early = false;  ///< By a limit, before converging.
  std::string table;           ///< The main results, for people.
};

/// The commands of the program. Each writes its files to request.out, and throws InputError on
/// bad input before it writes any.
Outcome run_command(const Request& request, const Registry& registry, Listener& listener);
Outcome prior_command(const Request& request, const Registry& registry, Listener& listener);
Outcome likelihood_command(const Request& request, const Registry& registry, Listener& listener);

}  // namespace stemcrown
