#pragma once

#include "moments.hpp"
#include "stemcrown/mcmc/chain.hpp"

namespace stemcrown {

/// A peak, and a state that lies in it.
struct Sighting {
  std::vector<double> centre, spread, state;
  double height = 0;

  Peak peak() const { return {centre, spread}; }
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sighting, centre, spread, state, height)

inline std::vector<double> state_of(const Chain& chain) {
  return {chain.state().all().begin(), chain.state().all().end()};
}

/// One chain's part of the search. It follows each start until that falls into a known peak, which
/// takes a few rounds or none if the posterior has only one. A start that stays away is a new peak.
class Scout {
 public:
  /// It takes every stride-th start from the first to before the end. They set out from the chain's
  /// state, or from each of `bases` in turn.
  Scout(Chain& chain, std::vector<Peak> known, std::span<const std::vector<double>> bases,
        int first_start, int end, int stride, std::int64_t patience)
      : chain_(chain),
        crossing_(*chain.peak_crossing()),
        home_(state_of(chain)),
        known_(std::move(known)),
        bases_(bases),
        start_(first_start),
        end_(end),
        stride_(stride),
        patience_(patience) {}

  // Returns whether there is more to do.
  bool take_step() {
    if (rounds_ >= 0) {
      chain_.run_aside();
      ++rounds_;
      follow();
    } else if (start_ < end_) {
      set_out();
    }
    return rounds_ >= 0 || start_ < end_;
  }
  std::vector<Sighting> come_home() {
    chain_.jump_to(home_);
    return std::move(found_);
  }

 private:
  // For which a start is followed while it drifts.
  static constexpr std::int64_t kMostWindows = 6;

  bool is_known(std::span<const double> point) const {
    return std::ranges::any_of(known_, [&](const Peak& peak) { return peak.holds(point); });
  }

  void set_out() {
    // Not by the start's number alone, which also picks its kind.
    const std::vector<double>& base =
        bases_.empty() ? home_
                       : bases_[(start_ + start_ / Landscape::kKindsOfStart) % bases_.size()];
    const bool is_new = chain_.try_start(base, [&](State& state, Rng& rng) {
      crossing_.landscape().scatter(state, rng, start_);
      return !is_known(crossing_.locate(state));
    });
    start_ += stride_;
    rounds_ = is_new ? 0 : -1;
    if (is_new) chain_.loosen_tuning();
  }

  void follow() {
    const std::vector<double> point = crossing_.locate(chain_.state());
    if (is_known(point)) {
      rounds_ = -1;
      return;
    }
    const std::int64_t stretch = patience_ / 4;
    if (rounds_ % stretch == 1) earlier_ = std::exchange(latest_, Moments(point));
    latest_.add(point);
    if (rounds_ % stretch != 0 || rounds_ < patience_) return;
    Peak peak = latest_.peak();
    const Peak before = earlier_.peak();
    if (rounds_ < kMostWindows * patience_ && !peak.overlaps(before)) return;  // It still drifts.
    for (std::size_t i = 0; i < point.size(); ++i) {
      const double gap = peak.centre[i] - before.centre[i];
      peak.centre[i] -= gap / 2;
      peak.spread[i] =
          std::sqrt((square(peak.spread[i]) + square(before.spread[i])) / 2 + square(gap / 2));
    }
    found_.push_back(
        {peak.centre, peak.spread, state_of(chain_), chain_.log_prior() + chain_.log_likelihood()});
    known_.push_back(std::move(peak));
    rounds_ = -1;
  }

  Chain& chain_;
  const PeakCrossing& crossing_;
  std::vector<double> home_;
  std::vector<Peak> known_;
  std::vector<Sighting> found_;
  std::span<const std::vector<double>> bases_;
  int start_;
  int end_;
  int stride_;
  std::int64_t patience_;
  std::int64_t rounds_ = -1;  // Since the start that is being followed.
  Moments earlier_, latest_;  // Of its last two stretches.
};

}  // namespace stemcrown
