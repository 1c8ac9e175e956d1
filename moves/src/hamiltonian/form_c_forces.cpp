#include "hamiltonian/form_c_forces.hpp"

namespace stemcrown::moves {
namespace {

// An interval's mass, its intensity times its width, is at best its count and this much more.
constexpr double kExtraMass = 0.75;

}  // namespace

void FormCForces::cut(std::span<const double> log_ages,
                      std::span<const Diversification::Slopes> slopes) {
  intervals_.clear();
  for (const int v : form_c_.cuts()) intervals_.push_back({v, log_ages[v]});
  std::ranges::sort(intervals_, {}, &Interval::log_age);
  intervals_.push_back({tree_.root(), kInfinity});
  const int last = static_cast<int>(intervals_.size()) - 1;
  std::ranges::fill(ranges_, Range{0, last});
  double level = -kInfinity;
  for (int k = 0; Interval & interval : intervals_) {
    const double floor = std::exchange(level, slopes[interval.top].level);
    interval.width =
        std::max(1e-200, std::exp(level - slopes[tree_.root()].level) * -std::expm1(floor - level));
    ranges_[interval.top] = {k + 1, k};  // As its relatives see it.
    ++k;
  }
  for (int v = tree_.tip_count(); v < tree_.root(); ++v) {
    if (form_c_.is_cut(v)) continue;
    ranges_[v].first = std::max(ranges_[tree_.left(v)].first, ranges_[tree_.right(v)].first);
  }
  for (int v = tree_.root() - 1; v >= tree_.tip_count(); --v) {
    if (!form_c_.is_cut(v)) ranges_[v].last = ranges_[tree_.parent(v)].last;
  }
}

// By a parabola in the log age, cut off where the node would pass a relative.
void FormCForces::blur(int v, double log_age) {
  constexpr double kReach = 0.5;  // In standard deviations.
  const double reach = std::clamp(kReach * std::sqrt(guide_.age_variance(v)), 1e-6, 0.3);
  const auto place = [&](int k) {
    return k < 0 ? -1 : std::clamp((intervals_[k].log_age - log_age) / reach, -1.0, 1.0);
  };
  const auto below = [](double x) { return x * (0.75 - 0.25 * x * x); };
  const auto density = [&](double x) { return 0.75 * (1 - x * x) / reach; };
  const auto own = static_cast<int>(
      std::ranges::lower_bound(intervals_, log_age, {}, &Interval::log_age) - intervals_.begin());
  ++intervals_[own].true_count;
  int first = own;
  int last = own;
  while (first > ranges_[v].first && place(first - 1) > -1) --first;
  while (last < ranges_[v].last && place(last) < 1) ++last;
  if (first == last) {
    ++intervals_[own].whole_count;
    return;
  }
  double bottom = place(first - 1);
  Blur made{v, parts_.size(), parts_.size() + (last - first + 1), density(bottom)};
  for (int k = first; k <= last; ++k) {
    const double top = place(k);
    parts_.push_back({k, below(top) - below(std::exchange(bottom, top)), density(top)});
    made.share += parts_.back().share;
  }
  blurs_.push_back(made);
}

// By expectation and maximisation. It starts from the shares, which are continuous.
void FormCForces::settle() {
  constexpr int kMostRounds = 40;
  constexpr double kSettled = 1e-4;
  for (Interval& interval : intervals_) interval.count = interval.whole_count;
  for (const Blur& blurred : blurs_) {
    for (const Part& part : parts_of(blurred))
      intervals_[part.interval].count += part.share / blurred.share;
  }
  const auto best = [](const Interval& at) { return (at.count + kExtraMass) / at.width; };
  const auto is_settled = [&](const Interval& at) {
    return std::abs(best(at) - at.intensity) < kSettled * at.intensity;
  };
  for (int round = 0; round < kMostRounds && !std::ranges::all_of(intervals_, is_settled);
       ++round) {
    for (Interval& interval : intervals_) {
      interval.intensity = best(interval);
      interval.count = interval.whole_count;
    }
    for (Blur& blurred : blurs_) {
      blurred.weight = 0;
      for (const Part& part : parts_of(blurred))
        blurred.weight += part.share * intervals_[part.interval].intensity;
      const double per_weight = 1 / blurred.weight;
      for (const Part& part : parts_of(blurred)) {
        Interval& interval = intervals_[part.interval];
        interval.count += part.share * interval.intensity * per_weight;
      }
    }
  }
}

double FormCForces::add(std::span<const double> log_ages,
                        std::span<const Diversification::Slopes> slopes, std::span<double> forces) {
  cut(log_ages, slopes);
  parts_.clear();
  blurs_.clear();
  for (int v = tree_.tip_count(); v < tree_.root(); ++v) {
    if (!form_c_.is_cut(v)) blur(v, log_ages[v]);
  }
  settle();
  double on_pace = -static_cast<double>(form_c_.cuts().size());
  const auto push = [&](int v, double force) {
    if (!std::isfinite(force)) return;
    forces[v] += force;
    on_pace += force;
  };
  int bottom = kNoNode;
  for (const Interval& interval : intervals_) {
    const Diversification::Slopes& top = slopes[interval.top];
    const double floor = bottom == kNoNode ? -kInfinity : slopes[bottom].level;
    const double per_width = interval.count / -std::expm1(floor - top.level);
    push(interval.top, interval.top == tree_.root() ? (tree_.tip_count() - 2) * top.of_cumulative
                                                    : -top.of_density);
    push(interval.top, -per_width * top.of_cumulative);
    if (bottom != kNoNode)
      push(bottom, (per_width - interval.count) * slopes[bottom].of_cumulative);
    bottom = interval.top;
  }
  // A blurred node's term is log(weight / share). Raising a cut moves its density from the part
  // above to the part below.
  for (const Blur& blurred : blurs_) {
    double density = blurred.density_at_bottom;
    for (const Part& part : parts_of(blurred)) {
      const double gain = intervals_[part.interval].intensity / blurred.weight - 1 / blurred.share;
      if (density > 0) push(intervals_[part.interval - 1].top, -gain * density);
      push(intervals_[part.interval].top, gain * part.density);
      push(blurred.node, gain * (std::exchange(density, part.density) - part.density));
    }
  }
  return on_pace;
}

double FormCForces::roughness() const {
  double sum = 0;
  for (const Interval& at : intervals_) {
    const double mass = at.intensity * at.width;
    sum += form_c_.log_factorial(at.true_count) - at.true_count * std::log(at.width) -
           at.whole_count * std::log(at.intensity) + mass - kExtraMass * std::log(mass);
  }
  for (const Blur& blurred : blurs_) sum -= std::log(blurred.weight / blurred.share);
  return std::isfinite(sum) ? sum : 0;
}

}  // namespace stemcrown::moves
