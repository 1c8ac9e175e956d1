#include "kernel/held_tree.hpp"

#include <numbers>

#include "kernel/slice.hpp"
#include "stemcrown/core/branch_law.hpp"

namespace stemcrown {

HeldTree::HeldTree(const DatingKernel::Terms& terms, std::vector<double> ages,
                   std::span<const BranchClock> clocks)
    : terms_(terms),
      tree_(terms.tree),
      ages_(std::move(ages)),
      log_durations_(tree_.root()),
      best_log_durations_(tree_.root()),
      springs_(terms),
      draw_(tree_),
      grids_(tree_.node_count()) {
  clocks_.reserve(clocks.size());
  for (const BranchClock& given : clocks) {
    const HeldClock& clock = clocks_.emplace_back(given, terms);
    if (!clock.is_lognormal()) own_clocks_.push_back(&clock);
  }
}

double HeldTree::measure(std::span<const double> ages, std::span<double> log_durations) const {
  for (int v = 0; v < tree_.root(); ++v) {
    const double duration = ages[tree_.parent(v)] - ages[v];
    if (!(duration > 0)) return -kInfinity;
    log_durations[v] = std::log(duration);
  }
  double sum = 0;
  for (int v = tree_.tip_count(); v <= tree_.root(); ++v) sum += terms_.log_density(v, ages[v]);
  return sum;
}

double HeldTree::natural_log_density() const {
  std::vector<double> log_durations(tree_.root());
  double sum = measure(ages_, log_durations);
  if (sum == -kInfinity) return sum;
  for (const HeldClock& clock : clocks_) sum += clock.natural_log_density(log_durations);
  return sum;
}

void HeldTree::run(const KernelOptions& options, Rng& rng) {
  const bool forwards = draw_index(rng, 2) == 0;
  const std::array top{tree_.left(tree_.root()), tree_.right(tree_.root()), tree_.root()};
  if (!forwards) measure(ages_, log_durations_);
  for (int round = 0; round < options.rounds; ++round) {
    if (forwards) move_ages(forwards, options.reach, rng);
    for (int i = 0; i < 3 && options.unrooted && forwards; ++i)
      slide_at_root(top[i], options.reach, rng);
    // Given the ages, the clocks are independent, so their order does not matter.
    for (HeldClock& clock : clocks_) move_clock(clock, forwards, options, rng);
    for (int i = 2; i >= 0 && options.unrooted && !forwards; --i)
      slide_at_root(top[i], options.reach, rng);
    if (!forwards) move_ages(forwards, options.reach, rng);
  }
}

void HeldTree::move_clock(HeldClock& clock, bool forwards, const KernelOptions& options, Rng& rng) {
  if (forwards && options.unrooted) clock.redraw_split(log_durations_, options.reach, rng);
  if (forwards) clock.redraw_mean(log_durations_, options.reach, rng);
  clock.redraw_variance(log_durations_, options.reach, rng);
  if (!forwards) clock.redraw_mean(log_durations_, options.reach, rng);
  if (!forwards && options.unrooted) clock.redraw_split(log_durations_, options.reach, rng);
}

// The shorter of the root's branches would pin its ends. So here each clock's split follows the
// durations, at a fixed ratio of the two rates. That is a shear, whose Jacobian is 1.
void HeldTree::slide_at_root(int v, double reach, Rng& rng) {
  if (tree_.is_tip(v) || terms_.is_fixed(v)) return;
  const std::array<int, 2>& ends = tree_.children(tree_.root());
  const std::array branches{ends[0], ends[1], tree_.left(v), tree_.right(v)};
  const auto changed = std::span(branches).first(v == tree_.root() ? 2 : 4);
  const auto duration_odds = [&] { return log_durations_[ends[0]] - log_durations_[ends[1]]; };
  double precision = 1 + terms_.precisions[v];
  scratch_.clear();
  for (const HeldClock& clock : clocks_) {
    scratch_.push_back(clock.root_log_odds() - duration_odds());
    precision += 1 / clock.variance();
  }
  const auto slide = [&, age = ages_[v]](double jump) {
    ages_[v] = age * std::exp(jump);
    for (const int w : changed) {
      const double duration = ages_[tree_.parent(w)] - ages_[w];
      if (!(duration > 0)) return -kInfinity;
      log_durations_[w] = std::log(duration);
    }
    double sum = jump + terms_.log_density(v, ages_[v]);
    for (std::size_t g = 0; g < clocks_.size(); ++g) {
      clocks_[g].set_root_log_odds(scratch_[g] + duration_odds());
      for (const int w : changed) sum += clocks_[g].log_density(w, log_durations_[w]);
    }
    return sum;
  };
  slide(draw_slice(slide, reach / std::sqrt(precision), rng));
}

void HeldTree::move_ages(bool forwards, double reach, Rng& rng) {
  fit_springs();
  if (!forwards) trade_time_for_rate(reach, rng);
  pool_clocks();
  if (forwards) draw_jointly(reach, rng);
  for (int i = tree_.tip_count(); i <= tree_.root(); ++i)
    nudge(forwards ? i : tree_.tip_count() + tree_.root() - i, reach, rng);
  if (forwards) {
    trade_time_for_rate(reach, rng);
  } else {
    draw_jointly(reach, rng);
  }
  measure(ages_, log_durations_);
}

void HeldTree::fit_springs() {
  double precision = 0;
  double of_free_means = 0;
  for (const HeldClock& clock : clocks_) {
    precision += 1 / clock.variance();
    if (clock.has_free_mean()) of_free_means += 1 / clock.variance();
  }
  scratch_.assign(tree_.root(), 0);
  for (const HeldClock& clock : clocks_) {
    const double weight = 1 / (clock.variance() * precision);
    for (int v = 0; v < tree_.root(); ++v) scratch_[v] += weight * clock.log_length(v);
  }
  springs_.fit(scratch_, precision, of_free_means / precision);
}

void HeldTree::pool_clocks() {
  pooled_precision_ = 0;
  for (const HeldClock& clock : clocks_) {
    if (!clock.is_lognormal()) continue;
    pooled_precision_ += 1 / clock.variance();
    const double weight = 1 / (clock.variance() * pooled_precision_);
    for (int v = 0; v < tree_.root(); ++v)
      best_log_durations_[v] =
          std::lerp(best_log_durations_[v], clock.best_log_duration(v), weight);
  }
}

// The spacings are powers of two of one random unit, and the windows have one random centre. So
// nodes that a short branch ties together have nearly the same points, and can move together.
void HeldTree::draw_jointly(double reach, Rng& rng) {
  constexpr double kSdsPerSpacing = 1.2;
  constexpr double kChanceOfFiner = 0.15;  // For calibrations that are sharper than they said.
  const double unit = std::exp2(draw_uniform(rng));
  const double scale = reach * kSdsPerSpacing * (draw_uniform(rng) < kChanceOfFiner ? 0.25 : 1);
  const double centre = unit * 4 * kAgePoints * draw_uniform(rng);  // Four of the widest windows.
  for (int v = tree_.tip_count(); v <= tree_.root(); ++v) {
    const double wanted = std::fmax(1e-12, std::fmin(scale * springs_.sd(v), 1));
    const double spacing = std::scalbn(unit, std::ilogb(std::numbers::sqrt2 * wanted / unit));
    grids_[v] = {terms_.is_fixed(v) ? 0 : spacing, centre};
  }
  draw_.redraw(tree_.root(), ages_, grids_, *this, rng);
}

void HeldTree::weigh_node(int v, AgePoints& points) const {
  for (int i = 0; i < kAgePoints; ++i) points.log_weight[i] += terms_.log_density(v, points.age[i]);
}

void HeldTree::weigh_branch(int v, const AgePairs& pairs, double* log_weights) const {
  if (pooled_precision_ > 0) {
    const BranchLaw law = BranchLaw::of_log_duration(best_log_durations_[v], 1 / pooled_precision_);
    weigh_laws({&law, 1}, pairs, log_weights);
  } else {
    std::fill_n(log_weights, pairs.count, 0);
  }
  for (const HeldClock* clock : own_clocks_) {
    for (int i = 0; i < pairs.count; ++i)
      log_weights[i] += clock->log_density(v, std::log(pairs.duration[i]));
  }
}

double HeldTree::branch_density(int v, double duration) const {
  if (!(duration > 0)) return -kInfinity;
  const double log_duration = std::log(duration);
  double sum = -pooled_precision_ * square(log_duration - best_log_durations_[v]) / 2;
  for (const HeldClock* clock : own_clocks_) sum += clock->log_density(v, log_duration);
  return sum;
}

// A branch that is much shorter than the grid's spacing changes only by these steps.
void HeldTree::nudge(int v, double reach, Rng& rng) {
  if (terms_.is_fixed(v)) return;
  const auto density = [&](double age) {
    double sum = v == tree_.root() ? 0 : branch_density(v, ages_[tree_.parent(v)] - age);
    for (const int child : tree_.children(v)) sum += branch_density(child, age - ages_[child]);
    return sum > -kInfinity && sum < kInfinity ? sum + terms_.log_density(v, age) : -kInfinity;
  };
  const double jump = 2.4 * reach * springs_.local_sd(v) * draw_normal(rng);
  const double age = ages_[v] * std::exp(jump);
  // The Jacobian of a step in log age is exp(jump).
  if (density(ages_[v]) - density(age) - jump < draw_exponential(rng)) ages_[v] = age;
}

// The log mean rates rise together, and the log ages follow as far as the calibrations let them.
void HeldTree::trade_time_for_rate(double reach, Rng& rng) {
  if (std::ranges::none_of(clocks_, &HeldClock::has_free_mean)) return;
  scratch_ = ages_;
  const auto follow = [&](double rise) {
    double log_jacobian = 0;
    for (int v = tree_.tip_count(); v <= tree_.root(); ++v) {
      ages_[v] = scratch_[v] * std::exp(rise * springs_.response(v));
      log_jacobian += rise * springs_.response(v);
    }
    return log_jacobian;
  };
  const auto density = [&](double rise) {
    double sum = follow(rise);
    sum += measure(ages_, log_durations_);
    if (sum == -kInfinity) return sum;
    for (const HeldClock& clock : clocks_)
      sum += clock.log_density(log_durations_, clock.has_free_mean() ? rise : 0);
    return sum;
  };
  const double rise = draw_slice(density, reach * springs_.rise_sd(), rng);
  follow(rise);
  for (HeldClock& clock : clocks_) clock.raise_mean(clock.has_free_mean() ? rise : 0);
}

}  // namespace stemcrown
