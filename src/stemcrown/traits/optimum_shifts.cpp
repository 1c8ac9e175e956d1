#include <set>

#include "stemcrown/fitting/maximise.hpp"
#include "stemcrown/traits/shift_scores.hpp"
#include "stemcrown/traits/shift_search.hpp"
#include "stemcrown/traits/tails.hpp"

namespace stemcrown::traits {
namespace {

using Scored = ShiftScores::Scored;

constexpr double kLeastGain = 1e-7;

// Local search at one pull. Whenever the best set of some size improves, the sets with one shift
// more and one fewer get their turn.
class Climber {
 public:
  Climber(ShiftScores scores, int most) : scores_(std::move(scores)), best_(most + 1) {}

  const Scored& best(int size) const { return best_[size]; }
  double pull() const { return scores_.pull(); }

  void offer(const ShiftScores::Set& start) {
    constexpr int kAdditionsTried = 6;
    for (std::vector<ShiftScores::Set> waiting{start}; !waiting.empty();) {
      ShiftScores::Set shifts = std::move(waiting.back());
      waiting.pop_back();
      if (shifts.size() >= best_.size() || !seen_.insert(shifts).second) continue;
      const ShiftScores::Neighbours near = scores_.neighbours(shifts, kAdditionsTried);
      const bool can_climb = near.swapped.log_likelihood > near.log_likelihood + kLeastGain;
      if (can_climb && !seen_.contains(near.swapped.shifts)) {
        waiting.push_back(near.swapped.shifts);
      } else if (near.log_likelihood > best_[shifts.size()].log_likelihood + kLeastGain) {
        best_[shifts.size()] = {near.log_likelihood, shifts};
        for (auto larger = near.larger.rbegin(); larger != near.larger.rend(); ++larger)
          waiting.insert(waiting.begin(), larger->shifts);
        waiting.insert(waiting.begin(), near.smaller.shifts);
      }
    }
  }

 private:
  ShiftScores scores_;
  std::vector<Scored> best_;
  std::set<ShiftScores::Set> seen_;
};

class OptimumSearch {
 public:
  OptimumSearch(const Phylogeny& phylogeny, const Data& data)
      : tree_(phylogeny, data.tips), values_(data.values.rowwise() - data.values.colwise().mean()) {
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
    std::vector<Climber> climbers;
    for (int i = 0; i < kPulls; ++i)
      climbers.emplace_back(scores(weakest_ + i * spacing), most).offer({});
    for (const bool upwards : {true, false}) {
      for (int step = 1; step < kPulls; ++step) {
        const int to = upwards ? step : kPulls - 1 - step;
        for (int size = 1; size <= most; ++size)
          climbers[to].offer(climbers[upwards ? to - 1 : to + 1].best(size).shifts);
      }
    }
    const std::vector<double> groupings = count_groupings(tree_, most);
    ShiftPath path;
    for (int size = 0; size <= most; ++size) {
      const Climber& winner = *std::ranges::max_element(
          climbers, {}, [&](const Climber& own) { return own.best(size).log_likelihood; });
      if (!std::isfinite(winner.best(size).log_likelihood)) break;
      path.steps.push_back(
          refine(winner.best(size), std::log(winner.pull()), spacing, groupings[size]));
    }
    return path;
  }

 private:
  ShiftScores scores(double log_pull) const { return {tree_, ages_, values_, std::exp(log_pull)}; }

  ShiftPath::Step refine(const Scored& found, double log_pull, double spacing,
                         double groupings) const {
    constexpr int kMostListed = 100;
    Maximum best = maximise_on_line(
        [&](double x) { return scores(x).log_likelihood(found.shifts); },
        std::max(weakest_, log_pull - spacing), std::min(strongest_, log_pull + spacing), 0, 16);
    if (best.value < found.log_likelihood) best = {{log_pull}, found.log_likelihood};
    const double tips = tree_.tip_count;
    const auto size = static_cast<int>(found.shifts.size());
    const double factor = 1 + shift_penalty(tree_.tip_count, size, groupings) / (tips - size - 1);
    // Several traits are each measured in units of their own variance among the tips.
    const Vector spread = values_.colwise().squaredNorm() / (tips - 1);
    const double criterion =
        values_.cols() == 1
            ? tips / 2 * std::log(factor) - best.value
            : tips * factor *
                  scores(best.at[0]).variance(found.shifts).diagonal().cwiseQuotient(spread).sum();
    ShiftPath::Step step{found.shifts, best.value, criterion, std::exp(best.at[0]),
                         equivalent_placements(tree_, found.shifts, kMostListed)};
    for (int& v : step.shifts) v = tree_.nodes[v];
    for (auto& placement : step.equivalents.listed) {
      for (int& v : placement) v = tree_.nodes[v];
    }
    return step;
  }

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
