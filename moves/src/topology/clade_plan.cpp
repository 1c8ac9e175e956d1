#include "topology/clade_plan.hpp"

#include <ranges>

#include "stemcrown/core/log_product.hpp"
#include "stemcrown/core/numeric.hpp"

namespace stemcrown::moves {
namespace {

// Makes a value and its score agree, by changing one of them.
template <bool kWrites>
void match(double& value, double& score, double mean, double sd) {
  if constexpr (kWrites) {
    value = mean + sd * score;
  } else {
    score = (value - mean) / sd;
  }
}

// A few sightings say little of a spread, so the usual one counts as some more.
double sd_of(const SplitLibrary::Split& split, int number, double usual_variance) {
  constexpr double kSightings = 10;
  return std::sqrt((split.scatter(number) + kSightings * usual_variance) /
                   (split.count(number) + kSightings));
}

// The cube root of a length is nearly normal, however few substitutions the branch has.
template <bool kWrites>
double match_length(double& log_length, double& score, double mean, double sd) {
  double root = kWrites ? 0 : std::exp(log_length / 3);
  match<kWrites>(root, score, mean, sd);
  if constexpr (kWrites) log_length = 3 * std::log(root);
  return sd / root;
}

}  // namespace

CladePlan::CladePlan(const RelaxedClock& clock, const SplitLibrary& library)
    : clock_(clock),
      dated_(clock.time_tree()),
      library_(library),
      groups_(clock.group_count()),
      log_rates_(clock.tree().node_count()) {}

// The clock holds only the sum of the root's two.
double CladePlan::log_length(const State& state, int group, int v) const {
  return dated_.tree().parent(v) == dated_.tree().root()
             ? clock_.log_rate(state, group, v) + std::log(dated_.duration(state, v))
             : clock_.log_length(state, group, v);
}

void CladePlan::measure(const State& state, int v, int first_child,
                        std::span<double> numbers) const {
  const Tree& tree = dated_.tree();
  const std::array sides{first_child, tree.sibling(first_child)};
  for (const int side : {0, 1}) numbers[side] = -std::log(dated_.duration(state, sides[side]));
  for (int g = 0; g < groups_; ++g) {
    double* own = &numbers[length_number(g, 0)];
    const std::array logs{log_length(state, g, sides[0]), log_length(state, g, sides[1])};
    for (const int side : {0, 1}) {
      numbers[side] += logs[side] / groups_;
      own[side] = std::exp(clock_.log_length(state, g, sides[side]) / 3);
    }
    if (v == tree.root()) own[1] = logs[0] - logs[1];
    own[kStem] = v == tree.root() || tree.parent(v) == tree.root()
                     ? std::numeric_limits<double>::quiet_NaN()
                     : std::exp(clock_.log_length(state, g, v) / 3);
  }
}

double CladePlan::pooled_variance() const {
  double scatter = 1e-12;
  double count = 1e-6;
  for (std::size_t i = 0; i < library_.size(); ++i) {
    for (int g = 0; g < groups_; ++g) {
      scatter += library_[i].scatter(length_number(g, 0));
      count += library_[i].count(length_number(g, 0)) - 1;
    }
  }
  return scatter / count;
}

bool CladePlan::knows_stem() const { return parts[0].split->count(length_number(0, kStem)) > 2; }

template <bool kWrites>
double CladePlan::match_lengths(double variance, bool with_stem, std::span<double> scores) {
  LogProduct jacobian;
  for (int g = 0; g < groups_; ++g) {
    const auto score = [&](int part) -> double& {
      return scores[parts[part].node * scores_per_node() + g];
    };
    const auto follow = [&](double& log_length, int part, const SplitLibrary::Split& split,
                            int branch) {
      const int number = length_number(g, branch);
      const double slope = match_length<kWrites>(log_length, score(part), split.mean(number),
                                                 sd_of(split, number, variance));
      jacobian.multiply(std::abs(slope));
    };
    if (with_stem) follow(own_length(0, g), 0, *parts[0].split, kStem);
    for (const auto& [node, parent, split, children] : parts) {
      if (!split) continue;
      double& first = own_length(children[0], g);
      double& second = own_length(children[1], g);
      if (node != dated_.tree().root()) {
        follow(first, children[0], *split, 0);
        follow(second, children[1], *split, 1);
        continue;
      }
      double sum = kWrites ? 0 : log_add(first, second);
      double ratio = first - second;
      const double sd = sd_of(*split, length_number(g, 1), 1);
      follow(sum, children[0], *split, 0);
      match<kWrites>(ratio, score(children[1]), split->mean(length_number(g, 1)), sd);
      jacobian.multiply(sd);
      if constexpr (kWrites) {
        second = sum - log_add(0, ratio);
        first = second + ratio;
      }
    }
  }
  return jacobian.log();
}

// Each branch's usual rate turns its length into a duration. All are then scaled to fit the top.
void CladePlan::guess_ages(const State& state) {
  constexpr double kLeastLooseness = 0.005;
  double noise = 0;
  double brownian = 0;
  for (int g = 0; g < groups_; ++g) {
    const auto variances = clock_.variances(state, g).value_or(
        RelaxedClock::Variances{clock_.variance().get(state, g), 0});
    noise += variances.noise / square(groups_);
    brownian += variances.brownian / square(groups_);
  }
  guesses_.assign(parts.size(), {});
  double real = 0;
  double guessed = 0;
  for (int i = 1; i < std::ssize(parts); ++i) {
    const Part& parent = parts[parts[i].parent];
    double log_duration = -parent.split->mean(parent.children[0] == i ? 0 : 1);
    for (int g = 0; g < groups_; ++g) log_duration += own_length(i, g) / groups_;
    guesses_[i].duration = std::exp(log_duration);
    // For now, the depth below the top.
    guesses_[i].height = guesses_[parts[i].parent].height + guesses_[i].duration;
    if (parts[i].split) continue;
    real += ages_[0] - ages_[i];
    guessed += guesses_[i].height;
  }
  for (auto i = std::ssize(parts) - 1; i > 0; --i) {
    Guess& own = guesses_[i];
    own.duration *= real / guessed;
    own.looseness = kLeastLooseness + noise + brownian * own.duration / 2;
    if (!parts[i].split) {
      own = {own.duration, own.looseness, ages_[i], 0, 0};
      continue;
    }
    const auto [a, b] = parts[i].children;
    own.floor = std::max(guesses_[a].floor, guesses_[b].floor);
    double precision = 0;
    double sum = 0;
    double least = 0;
    for (const Guess& child : {guesses_[a], guesses_[b]}) {
      const double height = child.floor - own.floor + child.height + child.duration;
      const double weight = 1 / (child.variance + child.looseness * square(child.duration));
      precision += weight;
      sum += weight * height;
      if (child.floor == own.floor) least = std::max(least, height / 4);
    }
    own.height = std::max(least, sum / precision);
    own.variance = 1 / precision;
  }
}

// The mean and the sd of the log odds of a node's place in the `room` between its floor and its
// parent, by Gauss and Newton's method on the three durations around it.
std::array<double, 2> CladePlan::age_law(int part, double room) const {
  constexpr int kSteps = 2;
  const Guess& own = guesses_[part];
  double odds = std::log(own.height / own.duration);
  double curvature = 0;
  for (int step = 0; step < kSteps; ++step) {
    const double upper = 1 / (1 + std::exp(odds));
    const double lower = 1 - upper;
    double slope = upper - lower;
    curvature = 2 * lower * upper;
    const auto add = [&](double ratio, double change, double looseness) {
      slope -= change * std::log(ratio) / looseness;
      curvature += square(change) / looseness;
    };
    add(room * upper / own.duration, -lower, own.looseness);
    for (const int side : parts[part].children) {
      const Guess& child = guesses_[side];
      const double found = own.floor - child.floor + room * lower;
      const double expected = child.height + child.duration;
      add(found / expected, room * lower * upper / found,
          (child.variance + child.looseness * square(child.duration)) / square(expected));
    }
    odds += std::clamp(slope / curvature, -1.5, 1.5);
  }
  return {odds, 1 / std::sqrt(curvature)};
}

template <bool kWrites>
double CladePlan::match_ages(const State& state, std::span<double> scores) {
  guess_ages(state);
  LogProduct jacobian;
  for (int i = 1; i < std::ssize(parts); ++i) {
    if (!parts[i].split) continue;
    const double floor = guesses_[i].floor;
    const double ceiling = ages_[parts[i].parent];
    const auto [mean, sd] = age_law(i, ceiling - floor);
    double odds = kWrites ? 0 : std::log((ages_[i] - floor) / (ceiling - ages_[i]));
    match<kWrites>(odds, scores[parts[i].node * scores_per_node() + groups_], mean, sd);
    if constexpr (kWrites) ages_[i] = floor + (ceiling - floor) / (1 + std::exp(-odds));
    if (!(ages_[i] > floor && ages_[i] < ceiling)) return -kInfinity;
    jacobian.multiply(sd * (ages_[i] - floor) * (ceiling - ages_[i]) / (ceiling - floor));
  }
  return jacobian.log();
}

double CladePlan::read(const State& state, double variance, bool with_stem,
                       std::span<double> scores) {
  ages_.resize(parts.size());
  log_lengths_.resize(parts.size() * groups_);
  for (int i = 0; i < std::ssize(parts); ++i) {
    ages_[i] = dated_.age(state, parts[i].node);
    for (int g = 0; g < groups_ && (i > 0 || with_stem); ++g)
      own_length(i, g) = log_length(state, g, parts[i].node);
  }
  const double of_lengths = match_lengths<false>(variance, with_stem, scores);
  return of_lengths + match_ages<false>(state, scores);
}

double CladePlan::write(State& state, double variance, bool with_stem, std::span<double> scores) {
  ages_.resize(parts.size());
  log_lengths_.assign(parts.size() * groups_, 0);
  for (int i = 0; i < std::ssize(parts); ++i) ages_[i] = dated_.age(state, parts[i].node);
  double log_jacobian = match_lengths<true>(variance, with_stem, scores);
  if (!std::ranges::all_of(log_lengths_, [](double x) { return std::isfinite(x); }))
    return -kInfinity;
  log_jacobian += match_ages<true>(state, scores);
  if (!std::isfinite(log_jacobian)) return -kInfinity;
  branches_.clear();
  for (int i = with_stem ? 0 : 1; i < std::ssize(parts); ++i) {
    if (i > 0 && parts[i].split) dated_.set_age(state, parts[i].node, ages_[i]);
    branches_.push_back(parts[i].node);
  }
  for (int g = 0; g < groups_; ++g) {
    for (int i = with_stem ? 0 : 1; const int v : branches_)
      log_rates_[v] = own_length(i++, g) - std::log(dated_.duration(state, v));
    clock_.set_log_rates(state, g, log_rates_, branches_);
  }
  return log_jacobian;
}

}  // namespace stemcrown::moves
