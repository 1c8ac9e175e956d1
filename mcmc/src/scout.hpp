#pragma once

#include "moments.hpp"
#include "stemcrown/mcmc/chain.hpp"

namespace stemcrown {

/// In its spreads.
inline constexpr double kFarFromAPeak = 6;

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
  static constexpr std::int64_t kFewestRounds = 48;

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
    path_.clear();
    if (is_new) chain_.loosen_tuning();
  }

  // Of so many rounds, which ended `ago` rounds before the last.
  Peak place_during(std::int64_t rounds, std::int64_t ago) const {
    const auto points = std::span(path_).last(rounds + ago).first(rounds);
    Moments moments(points.front());
    for (const std::vector<double>& point : points) moments.add(point);
    return moments.peak();
  }

  // A shelf holds a chain only for a while, but a run may still end before it has been there. It
  // shows in a start that stays far from every peak, and comes hardly nearer.
  bool is_on_shelf(const Peak& now, const Peak& before) const {
    constexpr double kNearer = 0.85;
    return now.overlaps(before) && std::ranges::all_of(known_, [&](const Peak& peak) {
             const double distance = peak.distance(now.centre);
             return distance > std::max(kFarFromAPeak, kNearer * peak.distance(before.centre));
           });
  }

  void follow() {
    const std::vector<double> point = path_.emplace_back(crossing_.locate(chain_.state()));
    if (is_known(point)) {
      rounds_ = -1;
      return;
    }
    const bool is_early = rounds_ < patience_;
    const std::int64_t stretch = patience_ / (is_early ? 8 : 4);
    if (rounds_ % stretch != 0 || rounds_ < std::max(2 * stretch, kFewestRounds)) return;
    Peak peak = place_during(stretch, 0);
    const Peak before = place_during(stretch, stretch);
    if (is_early ? !is_on_shelf(peak, before)
                 : rounds_ < kMostWindows * patience_ && !peak.overlaps(before))
      return;  // It still drifts.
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
  std::int64_t rounds_ = -1;               // Since the start that is being followed.
  std::vector<std::vector<double>> path_;  // Its landmarks after each.
};

}  // namespace stemcrown
