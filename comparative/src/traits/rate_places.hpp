#pragma once

#include "stemcrown/traits/model.hpp"

namespace stemcrown::traits {

enum class RateChange { kAny, kFaster, kSlower };

/// Ranks the places for further shifts in the Brownian rate, all at once and roughly, by the
/// contrasts under a fitted model. Every regime keeps at least five tips with data.
class RatePlaces {
 public:
  /// `model` has a regime for the root and one for each of `shifts`. The data are complete.
  RatePlaces(const Phylogeny& phylogeny, const Data& data, const std::vector<int>& shifts,
             const Model& model, RateChange change);

  int size() const { return static_cast<int>(ranked_.size()); }
  /// The best few sets of one node, and of two separate nodes below `within`.
  std::vector<std::vector<int>> singles() const;
  std::vector<std::vector<int>> pairs(int within) const;

 private:
  /// The standardised contrasts at and below a node that are in its regime.
  struct Tally {
    double count = 0;
    double squares = 0;
    int tips = 0;  // Not one more than the count, since contrasts also lead to other regimes.

    void add(const Tally& other, int sign);
    /// For each trait. Infinite if this cannot be a regime.
    double deviance() const;
  };

  void tally_contrasts(const Phylogeny& phylogeny, const Data& data, const Model& model);
  /// The change in deviance if these nodes of one regime get rates of their own.
  double score(std::initializer_list<int> nodes) const;

  const Tree& tree_;
  std::vector<int> regimes_;
  std::vector<int> tops_;  // By regime.
  std::vector<Tally> tallies_;
  std::vector<std::pair<double, int>> ranked_;
};

}  // namespace stemcrown::traits
