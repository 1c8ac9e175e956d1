#pragma once

#include "moments.hpp"
#include "stemcrown/mcmc/chain.hpp"

namespace stemcrown {

/// A peak, and a state that lies in it.
struct Sighting {
  std::vector<double> centre, spread, state;
  double height = 0;
  bool is_low = false;  ///< Too low to be likely to hold any weight.

  Peak peak() const { return {centre, spread}; }
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sighting, centre, spread, state, height, is_low)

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
        patience_(patience),
        // The log density varies by about the root of the dimension, and a broad peak is a low one.
        least_height_(height() - 12 - 2 * std::sqrt(static_cast<double>(home_.size()))) {}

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

  double height() { return chain_.log_prior() + chain_.log_likelihood(); }

  // Far down a slope, steps must grow or the climb takes for ever. But wherever a peak could be,
  // they must be the chain's own: wider ones would leave a peak that the chain itself cannot cross
  // to.
  void fit_steps() {
    constexpr std::int64_t kInterval = 4;
    if (rounds_ % kInterval != 0) return;
    const bool is_low = height() < least_height_;
    if (std::exchange(is_loose_, is_low) == is_low) return;
    is_low ? chain_.loosen_tuning() : chain_.restore_tuning();
  }

  void set_out() {
    // Not by the start's number alone, which also picks its kind.
    const std::vector<double>& base =
        bases_.empty() ? home_ : bases_[(start_ + start_ / 8) % bases_.size()];
    const bool is_new = chain_.try_start(base, [&](State& state, Rng& rng) {
      crossing_.landscape().scatter(state, rng, start_);
      return !is_known(crossing_.locate(state));
    });
    start_ += stride_;
    rounds_ = is_new ? 0 : -1;
    chain_.restore_tuning();
    is_loose_ = false;
  }

  void follow() {
    const std::vector<double> point = crossing_.locate(chain_.state());
    if (is_known(point)) {
      rounds_ = -1;
      return;
    }
    fit_steps();
    const std::int64_t stretch = patience_ / 4;
    if (rounds_ % stretch == 1) earlier_ = std::exchange(latest_, Moments(point));
    latest_.add(point);
    if (rounds_ % stretch != 0 || rounds_ < (is_loose_ ? patience_ : patience_ / 2)) return;
    Peak peak = latest_.peak();
    const Peak before = earlier_.peak();
    const bool still_climbs = is_loose_ && !peak.overlaps(before);
    if (still_climbs && rounds_ < kMostWindows * patience_) return;
    for (std::size_t i = 0; i < point.size(); ++i) {
      const double gap = peak.centre[i] - before.centre[i];
      peak.centre[i] -= gap / 2;
      peak.spread[i] =
          std::sqrt((square(peak.spread[i]) + square(before.spread[i])) / 2 + square(gap / 2));
    }
    found_.push_back({peak.centre, peak.spread, state_of(chain_), height(), is_loose_});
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
  double least_height_;
  bool is_loose_ = false;
  std::int64_t rounds_ = -1;  // Since the start that is being followed.
  Moments earlier_, latest_;  // Of its last two stretches.
};

}  // namespace stemcrown
