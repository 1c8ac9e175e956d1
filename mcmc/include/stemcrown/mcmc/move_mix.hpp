#pragma once

#include <vector>

#include "stemcrown/mcmc/feature_flips.hpp"
#include "stemcrown/mcmc/model.hpp"
#include "stemcrown/mcmc/settings.hpp"

namespace stemcrown {

/// Learns in warm-up how often to run each move. It measures how far each move carries each
/// variable, relative to the variable's spread, and picks the frequencies at which the slowest
/// variables need the least work.
class MoveMix {
 public:
  explicit MoveMix(Model& model);

  void observe_move(std::size_t move);
  void observe_round();
  /// Sets the frequencies from what was seen since the last call.
  void revise();
  /// Forgets what was seen.
  void restart();

  Json save() const;
  void restore(const Json& saved);

 private:
  bool is_link(std::size_t i) const;
  void follow_leader(double work);
  std::vector<double> distances() const;
  std::vector<double> shares_of_gain(const std::vector<double>& distances,
                                     const std::vector<FeatureFlips::Count>& flips) const;

  Model& model_;
  std::vector<double> initial_;  // Frequencies.
  std::vector<int> watched_;     // Places in State::all().
  std::vector<double> last_;     // The rest is by entry of that.
  std::vector<double> origin_, sum_, sum_of_squares_;
  std::vector<std::vector<double>> squared_jumps_;  // By move.
  std::vector<double> runs_;
  double rounds_ = 0;
  FeatureFlips flips_;
};

}  // namespace stemcrown
