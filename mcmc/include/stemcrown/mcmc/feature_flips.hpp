#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "stemcrown/mcmc/model.hpp"
#include "stemcrown/mcmc/settings.hpp"

namespace stemcrown {

/// Counts how often each move makes or breaks each of a model's features, and how long they last.
class FeatureFlips {
 public:
  struct Count {
    double rounds = 0;  ///< In which the state had the feature.
    std::vector<double> by_move{};
  };

  explicit FeatureFlips(const Model& model) : model_(model) {}

  void restart();
  /// After a run of this move that changed the links, with so many rounds since the restart.
  void observe(std::size_t move, double rounds);
  /// Of the features that came or went.
  std::vector<Count> counts(double rounds) const;

  Json save() const;
  /// The model's state must have been restored.
  void restore(const Json& saved);

 private:
  std::vector<std::uint64_t> features() const;

  const Model& model_;
  std::vector<std::uint64_t> present_;
  std::map<std::uint64_t, Count> counts_;  // One that is present lacks the rounds so far.
};

}  // namespace stemcrown
