#pragma once

#include "experiments/simulator.hpp"
#include "results/watch.hpp"
#include "stemcrown/shifts/rate_family.hpp"

namespace stemcrown {

std::vector<Option> experiment_options();

/// One number that a replicate gave.
struct Measurement {
  std::string item;  ///< What it is of, such as a node.
  std::string measure;
  double value;
};

/// One combination of an experiment's case and grid values. Threads may share it.
class ExperimentSetting {
 public:
  /// `changes` has a value for each of some dotted keys. Throws InputError on a faulty config.
  ExperimentSetting(Config& config, std::size_t number, Json changes);

  const Json& changes() const { return changes_; }
  /// Simulates, if the config has `simulate`, and analyses. Throws Stopped if the watch says so.
  std::vector<Measurement> replicate(Rng& rng, Watch& watch) const;

 private:
  void read_shift_test(Config& analysed);
  std::vector<Measurement> test_simulated_shift(Rng& rng, Watch& watch) const;
  std::vector<Measurement> scan(Rng& rng, Watch& watch) const;
  std::vector<Measurement> date(Rng& rng, Watch& watch) const;
  Json analysed_config(const Replicate* replicate) const;

  Json changes_;
  std::string analysis_;
  std::unique_ptr<Config> config_;
  Defaults::Values analysis_defaults_;
  std::optional<Simulator> simulator_;
  RateFamily family_;
  std::optional<double> origin_;
  int simulations_ = 0;
};

/// Every setting of the config's `experiment`.
std::vector<ExperimentSetting> read_experiment(Config& config);

}  // namespace stemcrown
