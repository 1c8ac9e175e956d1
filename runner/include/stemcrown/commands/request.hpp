#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "stemcrown/mcmc/registry.hpp"
#include "stemcrown/mcmc/sampler.hpp"

namespace stemcrown {

/// Every built-in density, tree prior, clock, substitution model, factor and move.
Registry builtin_registry();

/// Hears what a command has to say. The library itself prints nothing.
class Listener : public RunMonitor {
 public:
  virtual void note(const std::string& /*text*/) {}
  virtual void warn(const std::string& /*text*/) {}
  /// Of a job in equal parts, such as simulations.
  virtual void count(const std::string& /*what*/, std::int64_t /*done*/, std::int64_t /*all*/) {}
};

struct Request {
  std::filesystem::path config;
  std::filesystem::path out;
  /// Overrides the config's. With neither, one is picked at random and recorded.
  std::optional<std::uint64_t> seed{};
  int threads = 1;
  bool overwrite = false;
  bool resume = false;
  bool verify = false;
  /// The config itself. `config` then only names it, and says where its paths start.
  std::optional<std::string> text{};
  std::shared_ptr<const Cluster> cluster = std::make_shared<Cluster>();
  /// For `compare`, in place of a config: the folders of finished runs.
  std::vector<std::filesystem::path> runs{};
};

struct Outcome {
  bool stopped_early = false;           ///< By a limit, before converging.
  std::string table;                    ///< The main results, for people.
  std::vector<std::string> problems{};  ///< Those that `check` found.
};

}  // namespace stemcrown
