#include "peak_search.hpp"

#include "scout.hpp"
#include "stemcrown/mcmc/stored.hpp"

namespace stemcrown {
namespace {

constexpr int kStarts = 64;
constexpr std::size_t kMostPeaks = 8;
// The windows, over all chains, for which each peak's shape is measured.
constexpr double kShapeWindows = 16;
constexpr double kSamplesPerWindow = 8;
constexpr double kDeparturesOfASlope = 4;  // In a window.
// One far from the first peak is kept unless it is left so often that any run would reach it.
constexpr double kDeparturesOfAFarSlope = 16;
constexpr std::int64_t kRehearsals = 256;
// The parts of a round's work that crossing gets, with one peak and with several.
constexpr double kIdleShare = 0.02;
constexpr double kBusyShare = 0.4;

// By medians, so that a short visit to another peak does not widen it.
Peak peak_of_window(const TraceTable& window, std::span<const int> landmarks,
                    std::span<const int> chains) {
  constexpr double kQuartileRange = 1.349;  // Of the standard normal.
  Peak peak;
  for (const int column : landmarks) {
    std::vector<double> values;
    for (const int chain : chains)
      std::ranges::copy(window.traces(column)[chain], std::back_inserter(values));
    std::ranges::sort(values);
    const auto quartile = [&](std::size_t i) { return std::log(values[i * values.size() / 4]); };
    peak.centre.push_back(quartile(2));
    peak.spread.push_back(std::max(kLeastSpread, (quartile(3) - quartile(1)) / kQuartileRange));
  }
  return peak;
}

class PeakSearch {
 public:
  PeakSearch(ChainSet& chains, std::int64_t window, const std::function<bool()>& goes_on)
      : chains_(chains), window_(window), goes_on_(goes_on), stride_(chains.stride()) {}

  std::optional<Peaks> run() {
    const auto ask = [](int, Chain& chain) {
      const PeakCrossing* crossing = chain.peak_crossing();
      return crossing == nullptr ? Json::array() : Json(crossing->landscape().landmarks());
    };
    peaks_.landmarks = chains_.map(ask)[0].get<std::vector<int>>();
    if (peaks_.landmarks.empty()) return peaks_;
    sight_chains();
    if (search()) return peaks_;
    chains_.map([&](int index, Chain& chain) {
      chain.jump_to(homes_[index]);
      if (!has_learned_) chain.peak_crossing()->memory().clear();
      return Json();
    });
    return std::nullopt;
  }

 private:
  bool search() {
    if (!scout({})) return false;
    // Where there is a conflict, there may be more ways to settle it, nearer to another peak.
    if (peaks_.found.size() > 1 && !(scout(std::vector(states_)) && measure_shapes())) return false;
    const bool several = peaks_.found.size() > 1;
    const std::vector<Json> frequencies = chains_.map([&](int index, Chain& chain) {
      chain.jump_to(homes_[index]);
      if (several) {
        chain.peak_crossing()->learn(peaks_.found, shapes_, kShapeWindows * kSamplesPerWindow);
      } else {
        chain.peak_crossing()->memory().clear();
      }
      return Json(chain.schedule_crossing(several ? kBusyShare : kIdleShare));
    });
    has_learned_ = true;
    if (!several) return true;
    if (!measure_departures(frequencies)) return false;
    chains_.map([&](int index, Chain& chain) {
      chain.jump_to(states_[index % states_.size()]);
      return Json();
    });
    return true;
  }

  // Gives each chain steps, in pieces, until all say that they are done.
  bool work(const std::function<bool(int, Chain&)>& take_step) {
    std::vector<char> busy(chains_.count(), 1);
    for (;;) {
      const std::vector<Json> left = chains_.map([&](int index, Chain& chain) {
        for (std::int64_t i = 0; i < stride_ && busy[index] != 0; ++i)
          busy[index] = take_step(index, chain) ? 1 : 0;
        return Json(busy[index] != 0);
      });
      if (std::ranges::count(left, Json(true)) == 0) return true;
      if (!goes_on_()) return false;
    }
  }

  // The peak that it was taken for, if any.
  int add(Peak peak, std::vector<double> state) {
    for (int k = 0; k < std::ssize(peaks_.found); ++k) {
      if (peaks_.found[k].overlaps(peak)) return k;
    }
    if (peaks_.found.size() == kMostPeaks) return -1;
    peaks_.found.push_back(std::move(peak));
    states_.push_back(std::move(state));
    return static_cast<int>(states_.size()) - 1;
  }

  void sight_chains() {
    for (const Json& state :
         chains_.map([](int, Chain& chain) { return store_numbers(state_of(chain)); }))
      homes_.push_back(load_numbers(state));
    std::vector<std::vector<int>> members(kMostPeaks);
    for (int index = 0; index < chains_.count(); ++index) {
      const int k =
          add(peak_of_window(chains_.window(), peaks_.landmarks, std::array{index}), homes_[index]);
      if (k >= 0) members[k].push_back(index);
    }
    for (std::size_t k = 0; k < peaks_.found.size(); ++k)
      peaks_.found[k] = peak_of_window(chains_.window(), peaks_.landmarks, members[k]);
  }

  bool scout(std::span<const std::vector<double>> bases) {
    std::vector<std::optional<Scout>> scouts(chains_.count());
    const bool whole = work([&](int index, Chain& chain) {
      if (!scouts[index])
        scouts[index].emplace(chain, peaks_.found, bases, index, kStarts, chains_.count(), window_);
      return scouts[index]->take_step();
    });
    std::vector<Sighting> sightings;
    for (const Json& found :
         chains_.map([&](int index, Chain&) { return Json(scouts[index]->come_home()); })) {
      for (const Json& sighting : found) sightings.push_back(sighting.get<Sighting>());
    }
    std::ranges::stable_sort(sightings, std::greater(), &Sighting::height);
    for (Sighting& sighting : sightings) add(sighting.peak(), std::move(sighting.state));
    return whole;
  }

  // Every chain runs so many rounds in each peak. `visit` gets the peak that it is meant to be in,
  // and that which is nearest. A chain that arrives in another is brought back, after `departs`.
  bool tour(std::int64_t rounds, const std::function<void(int, Chain&, int)>& visit,
            const std::function<void(int, int, int)>& departs) {
    const auto count = static_cast<int>(peaks_.found.size());
    std::vector<std::int64_t> done(chains_.count());
    std::vector<std::vector<double>> last_inside(chains_.count());
    return work([&](int index, Chain& chain) {
      const int k = static_cast<int>(done[index] / rounds);
      if (done[index] % rounds == 0) {
        chain.jump_to(last_inside[index] = states_[k]);
        chain.loosen_tuning();
      }
      chain.run_aside();
      const std::vector<double> point = chain.peak_crossing()->locate(chain.state());
      if (const int nearest = nearest_peak(peaks_.found, point); nearest == k) {
        if (peaks_.found[k].holds(point)) last_inside[index] = state_of(chain);
        visit(index, chain, k);
      } else if (peaks_.found[nearest].holds(point)) {
        departs(index, k, nearest);
        chain.try_start(last_inside[index], [](State&, Rng&) { return true; });
      }
      return ++done[index] < rounds * count;
    });
  }

  bool measure_shapes() {
    const std::size_t count = peaks_.found.size();
    // By chain and peak. The first of each pair is of the landmarks.
    std::vector<std::vector<std::array<Moments, 2>>> moments(chains_.count());
    const auto survey = [](int index, Chain& chain) {
      return store_numbers(index == 0 ? chain.survey() : std::vector<double>());
    };
    const std::vector<double> surveyed = load_numbers(chains_.map(survey)[0]);
    chains_.map([&](int index, Chain& chain) {
      chain.peak_crossing()->adopt(surveyed);
      for (std::size_t k = 0; k < count; ++k) {
        chain.jump_to(states_[k]);
        moments[index].push_back(
            {Moments(peaks_.found[k].centre),
             Moments(chain.peak_crossing()->landscape().coordinates(chain.state()))});
      }
      return Json();
    });
    const auto visit = [&](int index, Chain& chain, int k) {
      const PeakCrossing& crossing = *chain.peak_crossing();
      moments[index][k][0].add(crossing.locate(chain.state()));
      moments[index][k][1].add(crossing.landscape().coordinates(chain.state()));
    };
    const auto rounds =
        static_cast<std::int64_t>(std::ceil(kShapeWindows * window_ / chains_.count()));
    std::vector own_departures(chains_.count(), std::vector<double>(count));
    if (!tour(rounds, visit, [&](int index, int from, int) { ++own_departures[index][from]; }))
      return false;
    std::vector<double> departures(count);
    for (const Json& of_chain :
         chains_.map([&](int index, Chain&) { return Json(own_departures[index]); })) {
      for (std::size_t k = 0; k < count; ++k) departures[k] += of_chain[k].get<double>();
    }
    const std::vector<Json> all =
        chains_.map([&](int index, Chain&) { return Json(moments[index]); });
    auto states = std::exchange(states_, {});
    peaks_.found.clear();
    for (std::size_t k = 0; k < count; ++k) {
      auto total = all[0][k].get<std::array<Moments, 2>>();
      for (std::size_t index = 1; index < all.size(); ++index) {
        for (int part = 0; part < 2; ++part) total[part].add(all[index][k][part].get<Moments>());
      }
      // A start that was only slow to arrive now turns out to be a peak that is already known, or
      // a slope down which the chains keep sliding.
      const bool is_far = !peaks_.found.empty() && total[0].count > 1 &&
                          peaks_.found[0].distance(total[0].peak().centre) > kFarFromAPeak;
      const double of_slope =
          kShapeWindows * (is_far ? kDeparturesOfAFarSlope : kDeparturesOfASlope);
      if (departures[k] > std::max(of_slope, std::ranges::min(departures))) continue;
      if (total[0].count > 1 && add(total[0].peak(), std::move(states[k])) == std::ssize(shapes_))
        shapes_.push_back(total[1].shape());
    }
    return true;
  }

  bool measure_departures(const std::vector<Json>& frequencies) {
    const std::size_t count = peaks_.found.size();
    const std::int64_t rounds = std::max(window_, kRehearsals / chains_.count());
    const std::int64_t interval =
        std::clamp<std::int64_t>(rounds * chains_.count() / kRehearsals, 1, rounds / 4);
    std::vector departures(chains_.count(), std::vector(count, std::vector<double>(count)));
    std::vector<std::int64_t> visits(chains_.count());
    const auto visit = [&](int index, Chain& chain, int k) {
      if (++visits[index] % interval != 0) return;
      std::vector<double> chances(count);
      chain.rehearse_crossing(chances);
      const double runs = frequencies[index].get<double>() * static_cast<double>(interval);
      for (std::size_t j = 0; j < count; ++j) departures[index][k][j] += runs * chances[j];
    };
    if (!tour(rounds, visit, [&](int index, int from, int to) { ++departures[index][from][to]; }))
      return false;
    for (Peak& peak : peaks_.found) peak.departures.assign(count, 0);
    for (const Json& of_chain :
         chains_.map([&](int index, Chain&) { return Json(departures[index]); })) {
      for (std::size_t k = 0; k < count; ++k) {
        for (std::size_t j = 0; j < count; ++j) {
          peaks_.found[k].departures[j] +=
              of_chain[k][j].get<double>() / static_cast<double>(rounds * chains_.count());
        }
      }
    }
    return true;
  }

  ChainSet& chains_;
  std::int64_t window_;
  const std::function<bool()>& goes_on_;
  std::int64_t stride_;
  Peaks peaks_;
  bool has_learned_ = false;
  std::vector<std::vector<double>> states_;  // By peak.
  std::vector<PeakShape> shapes_;
  std::vector<std::vector<double>> homes_;  // By chain.
};

}  // namespace

std::optional<Peaks> search_peaks(ChainSet& chains, std::int64_t window,
                                  const std::function<bool()>& goes_on) {
  return PeakSearch(chains, window, goes_on).run();
}

}  // namespace stemcrown
