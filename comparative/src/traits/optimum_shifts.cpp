#include <deque>
#include <set>

#include "stemcrown/core/random.hpp"
#include "stemcrown/fitting/maximise.hpp"
#include "stemcrown/traits/shift_search.hpp"
#include "stemcrown/traits/tails.hpp"
#include "traits/shift_scores.hpp"

namespace stemcrown::traits {
namespace {

using Scored = ShiftScores::Scored;

constexpr double kLeastGain = 1e-7;

// Local search at one pull. Each peak that is among the best few of its size gives the sets with
// one shift more and one fewer their turn.
class Climber {
 public:
  Climber(ShiftScores scores, int most, std::size_t breadth, const Pulse& pulse)
      : pulse_(pulse), scores_(std::move(scores)), breadth_(breadth), peaks_(most + 1) {}

  /// The best first.
  const std::vector<Scored>& peaks(int size) const { return peaks_[size]; }
  double pull() const { return scores_.pull(); }

  void offer(const ShiftScores::Set& start) {
    constexpr int kAdditionsTried = 6;
    for (std::deque<ShiftScores::Set> waiting{start}; !waiting.empty();) {
      const ShiftScores::Set shifts = std::move(waiting.front());
      waiting.pop_front();
      if (shifts.size() >= peaks_.size() || !seen_.insert(shifts).second) continue;
      pulse_();
      const ShiftScores::Neighbours near = scores_.neighbours(shifts, kAdditionsTried);
      if (near.swapped.log_likelihood > near.log_likelihood + kLeastGain) {
        waiting.push_front(near.swapped.shifts);
      } else if (keep({near.log_likelihood, shifts})) {
        for (const Scored& larger : near.larger) waiting.push_back(larger.shifts);
        waiting.push_back(near.smaller.shifts);
      }
    }
  }

 private:
  bool keep(const Scored& peak) {
    std::vector<Scored>& kept = peaks_[peak.shifts.size()];
    const auto is_above = [&](const Scored& other) {
      return other.log_likelihood > peak.log_likelihood + kLeastGain;
    };
    const auto place = std::ranges::partition_point(kept, is_above);
    const bool is_known =
        place != kept.end() && place->log_likelihood > peak.log_likelihood - kLeastGain;
    if (is_known || !std::isfinite(peak.log_likelihood) ||
        place - kept.begin() >= static_cast<int>(breadth_))
      return false;
    kept.insert(place, peak);
    kept.resize(std::min(kept.size(), breadth_));
    return true;
  }

  const Pulse& pulse_;
  ShiftScores scores_;
  std::size_t breadth_;
  std::vector<std::vector<Scored>> peaks_;
  std::set<ShiftScores::Set> seen_;
};

class OptimumSearch {
 public:
  OptimumSearch(const Phylogeny& phylogeny, const Data& data)
      : pulse_(phylogeny.pulse),
        tree_(phylogeny, data.tips),
        values_(data.values.rowwise() - data.values.colwise().mean()) {
    double closest = phylogeny.height;
    for (int v = 0; v < tree_.size(); ++v) {
      ages_.push_back(v < tree_.tip_count ? 0
                                          : phylogeny.height - phylogeny.depths[tree_.nodes[v]]);
      if (v >= tree_.tip_count) closest = std::min(closest, 2 * ages_.back());
    }
    // From a pull that hardly acts within the tree, to one that parts even the closest tips.
    weakest_ = -std::log(3 * phylogeny.height);
    strongest_ = -std::log(std::max(closest, phylogeny.height / 300));
  }

  ShiftPath run(int most) {
    constexpr int kPulls = 10;
    const double spacing = (strongest_ - weakest_) / (kPulls - 1);
    // Large trees get a narrower search, so that it stays within minutes.
    const std::size_t breadth = tree_.tip_count < 1000 ? 4 : 1;
    std::vector<Climber> climbers;
    int rounds = 0;
    const auto start_round = [&] {
      pulse_({"rounds of the search", rounds++, 3 * kPulls + most - 1});
    };
    for (int i = 0; i < kPulls; ++i) {
      start_round();
      climbers.emplace_back(scores(weakest_ + i * spacing), most, breadth, pulse_).offer({});
    }
    Rng rng = make_rng(0);
    for (Climber& climber : climbers) shake(climber, most, 2 * (breadth - 1), rng);
    for (const bool upwards : {true, false}) {
      for (int step = 1; step < kPulls; ++step) {
        start_round();
        const int to = upwards ? step : kPulls - 1 - step;
        for (int size = 1; size <= most; ++size) {
          for (const Scored& peak : climbers[upwards ? to - 1 : to + 1].peaks(size))
            climbers[to].offer(peak.shifts);
        }
      }
    }
    const std::vector<double> groupings = count_groupings(tree_, most);
    ShiftPath path;
    Judged smaller;
    for (int size = 0; size <= most; ++size) {
      start_round();
      const auto [found, log_pull] = refine(climbers, size, spacing);
      if (!std::isfinite(found.log_likelihood)) break;
      Judged own = judge(found.shifts);
      if (size > 0) {
        const double places = size * groupings[size] / groupings[size - 1];
        own.criterion = smaller.criterion + threshold(size, size - path.selected(), places) -
                        evidence(smaller, own);
        if (!std::isfinite(own.criterion)) break;
      }
      path.steps.push_back(describe(found, log_pull, own.criterion));
      path.steps.back().noisy = own.noise > 0;
      smaller = std::move(own);
    }
    return path;
  }

 private:
  struct Judged {
    ShiftScores::Set shifts{};
    double log_likelihood = 0;  // Restricted, and greatest at the next two.
    double log_pull = 0;
    double noise = 0;
    double criterion = 0;
  };

  ShiftScores scores(double log_pull, double noise = 0) const {
    pulse_();
    return {tree_, ages_, values_, std::exp(log_pull), noise};
  }

  // Maximum likelihood overrates the pull, the more so with each shift and each trait, and under
  // too strong a pull any old clade looks shifted. This estimate does not, and may be all but
  // Brownian.
  Judged judge(const ShiftScores::Set& shifts) const {
    const double lowest = weakest_ - 6;
    const Maximum exact =
        maximise_on_line([&](double x) { return scores(x).restricted_log_likelihood(shifts); },
                         lowest, strongest_, 12, 12);
    // The second coordinate is the log of the noise's share of what evolves from the root.
    const auto noise_at = [&](std::span<const double> point) {
      return std::exp(point[1]) * -std::expm1(-2 * std::exp(point[0]) * ages_.back());
    };
    const Objective with_noise = [&](std::span<const double> point) {
      return scores(point[0], noise_at(point)).restricted_log_likelihood(shifts);
    };
    const Maximum noisy =
        require_convergence(maximise(with_noise, {std::max(exact.at[0] - 1, weakest_), -4},
                                     {{lowest, -14}, {strongest_, 3}}, 1, 0.03));
    if (noisy.value < exact.value + kPlainNoiseGain) return {shifts, exact.value, exact.at[0]};
    return {shifts, noisy.value, noisy.at[0], noise_at(noisy.at)};
  }

  // A deviance for one shift more: what it explains at the pull that fits without it, and what the
  // rest of the data gain as the pull then moves.
  double evidence(const Judged& smaller, const Judged& larger) const {
    ShiftScores held = scores(smaller.log_pull, smaller.noise);
    const auto contrasts = static_cast<double>(tree_.tip_count - std::ssize(larger.shifts));
    return contrasts * (held.log_residual(smaller.shifts) - held.log_residual(larger.shifts)) +
           2 * (larger.log_likelihood - held.restricted_log_likelihood(larger.shifts));
  }

  // What the best of so many idle shifts seldom exceeds, or the second or third best, if `rank`
  // shifts are being added together. That lets shifts be found that hide each other. Small trees
  // get less of this relief, since a few shifts can fit much of their noise. The levels were set by
  // simulation.
  double threshold(int size, int rank, double places) const {
    constexpr std::array kLevels{0.03, 0.2, 0.6};
    const double level = std::max(
        kLevels[0], kLevels[std::min(rank, 3) - 1] * std::min(1.0, tree_.tip_count / 100.0));
    const int contrasts = tree_.tip_count - size;
    return contrasts * wilks_threshold(level / std::max(places, 1.0),
                                       static_cast<int>(values_.cols()), contrasts - 1);
  }

  // Some better sets are several swaps away. The stream is fixed: the result needs no seed.
  void shake(Climber& climber, int most, std::size_t tries, Rng& rng) const {
    for (int size = 2; size <= most && !climber.peaks(size).empty(); ++size) {
      for (std::size_t i = 0; i < tries; ++i) {
        ShiftScores::Set shifts = climber.peaks(size)[0].shifts;
        for (int k = 0; k < size; ++k)
          shifts[draw_index(rng, size)] = draw_index(rng, tree_.size() - 1);
        std::ranges::sort(shifts);
        if (are_parsimonious(tree_, shifts)) climber.offer(shifts);
      }
    }
  }

  // The best set of one size, with its log pull. Between the scanned pulls the order can change, so
  // the best few sets each get their own.
  std::pair<Scored, double> refine(const std::vector<Climber>& climbers, int size,
                                   double spacing) const {
    constexpr std::size_t kRefined = 5;
    std::vector<std::pair<Scored, double>> peaks;
    for (const Climber& climber : climbers) {
      for (const Scored& peak : climber.peaks(size))
        peaks.emplace_back(peak, std::log(climber.pull()));
    }
    std::ranges::stable_sort(peaks, std::greater(),
                             [](const auto& own) { return own.first.log_likelihood; });
    std::pair<Scored, double> best = peaks.empty() ? std::pair(Scored(), 0.0) : peaks[0];
    std::set<ShiftScores::Set> tried;
    for (const auto& [peak, log_pull] : peaks) {
      if (tried.size() == kRefined || !tried.insert(peak.shifts).second) continue;
      const Maximum own = maximise_on_line(
          [&](double x) { return scores(x).log_likelihood(peak.shifts); },
          std::max(weakest_, log_pull - spacing), std::min(strongest_, log_pull + spacing), 0, 14);
      if (own.value > best.first.log_likelihood + kLeastGain)
        best = {{own.value, peak.shifts}, own.at[0]};
    }
    return best;
  }

  ShiftPath::Step describe(const Scored& found, double log_pull, double criterion) const {
    constexpr int kMostListed = 100;
    ShiftPath::Step step{found.shifts, found.log_likelihood, criterion, std::exp(log_pull),
                         equivalent_placements(tree_, found.shifts, kMostListed)};
    for (int& v : step.shifts) v = tree_.nodes[v];
    for (auto& placement : step.equivalents.listed) {
      for (int& v : placement) v = tree_.nodes[v];
    }
    return step;
  }

  const Pulse& pulse_;
  MeasuredTree tree_;
  Matrix values_;
  std::vector<double> ages_;
  double weakest_;  // These two are logs.
  double strongest_;
};

}  // namespace

int ShiftPath::selected() const {
  return static_cast<int>(std::ranges::min_element(steps, {}, &Step::criterion) - steps.begin());
}

ShiftPath find_optimum_shifts(const Phylogeny& phylogeny, const Data& data, int most) {
  // The penalty needs residual degrees of freedom, and explodes as they run out.
  const auto spare = static_cast<int>(data.values.rows() - data.values.cols()) - 4;
  return OptimumSearch(phylogeny, data)
      .run(std::min({most, spare, static_cast<int>(data.values.rows()) / 2}));
}

}  // namespace stemcrown::traits
