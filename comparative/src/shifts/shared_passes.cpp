#include "shifts/shared_passes.hpp"

namespace stemcrown {
namespace {

using newton::Peak;
using newton::Point;

constexpr double kRatioTolerance = 1e-4;
constexpr int kMostNewtonSteps = 100;
// Halving the panels divides the error by about 200, and the difference is added.
constexpr double kGridsAgree = 2e-3;

// The chart's shortfall is taken in logs, so that one step means as much in each coordinate.
Point from_chart(std::span<const double> point) {
  Point own = Point::Map(point.data(), std::ssize(point));
  if (own.size() == 2) own[1] = std::log1p(own[1]);
  return own;
}

std::vector<double> to_chart(const Point& point) {
  std::vector<double> own(point.begin(), point.end());
  if (own.size() == 2) own[1] = std::expm1(own[1]);
  return own;
}

Point joined(const Point& first, const Point& second) {
  Point both(first.size() + second.size());
  both << first, second;
  return both;
}

}  // namespace

// One clade's likelihoods on one grid. It keeps the factors of the last stencil on each side.
class SharedPasses::Clade {
 public:
  Clade(const SharedPasses& shared, int level, int v, std::optional<double> age, Descents& descents)
      : shared_(shared),
        level_(level),
        grid_(*shared.level(level).grid),
        descents_(descents),
        size_(static_cast<int>(shared.start_.size())),
        node_(v),
        age_(age) {}

  // The best rates without a shift, and then with one: those outside the clade come first.
  std::pair<Peak, Peak> climb(double tolerance, int most_steps) {
    const auto& [lower, upper, start] = std::tie(shared_.lower_, shared_.upper_, shared_.start_);
    const Peak without = newton::climb(
        [&](const Point& point) {
          move_outside(point, true);
          return newton::expand(size_, [&](int i) { return value(i, i); });
        },
        start, lower, upper, tolerance, most_steps);
    // The clade's own rates need no pass over the rest of the tree, so they go first.
    const auto climb_inside = [&](const Point& from) {
      return newton::climb(
          [&](const Point& point) {
            move_inside(point);
            return newton::expand(size_, [&](int j) { return value(0, j); });
          },
          from, lower, upper, tolerance, kMostNewtonSteps);
    };
    Peak own = climb_inside(without.centre);
    if (shared_.is_rugged_) {
      const Peak deathless = climb_inside(joined(without.centre.head(1), Point::Zero(1)));
      if (deathless.value > own.value) own = deathless;
    }
    const Peak with = newton::climb(
        [&](const Point& point) {
          move_outside(point.head(size_), false);
          move_inside(point.tail(size_));
          return newton::expand_pair(size_, [&](int i, int j) { return value(i, j); });
        },
        joined(outside_at_, own.centre), joined(lower, lower), joined(upper, upper), tolerance,
        most_steps);
    return {without, with};
  }

  double value_at(const Point& outside, const Point& inside) const {
    std::optional<AgeGrid::Pass> own;
    if (outside != shared_.start_) own = grid_.pass(shared_.rates(outside), root());
    const AgeGrid::Pass& whole = own ? *own : shared_.shared_pass(level_, 0);
    AgeGrid::Descent descent;
    return AgeGrid::log_sum(
        grid_.outside(whole, descent, node_, age_),
        inside == outside ? grid_.inside(whole, node_, age_) : inside_factor(inside));
  }

 private:
  int root() const { return shared_.test_.calibrated().tree().root(); }
  double value(int i, int j) const { return AgeGrid::log_sum(outside_[i], inside_[j]); }
  AgeGrid::Curve inside_factor(const Point& point) const {
    return grid_.inside(grid_.pass(shared_.rates(point), node_), node_, age_);
  }

  void move_outside(const Point& centre, bool with_inside) {
    if (!with_inside && centre == outside_at_) return;
    outside_at_ = centre;
    outside_.clear();
    if (with_inside) {
      inside_at_ = centre;
      inside_.clear();
    }
    for (const Point& point : newton::stencil(centre)) {
      const std::size_t index = outside_.size();
      std::optional<AgeGrid::Pass> own;
      if (centre != shared_.start_) own = grid_.pass(shared_.rates(point), root());
      const AgeGrid::Pass& whole = own ? *own : shared_.shared_pass(level_, index);
      AgeGrid::Descent fresh;
      if (descents_.size() == index) descents_.emplace_back();
      outside_.push_back(grid_.outside(whole, own ? fresh : descents_[index], node_, age_));
      if (with_inside) inside_.push_back(grid_.inside(whole, node_, age_));
    }
  }

  void move_inside(const Point& centre) {
    if (centre == inside_at_) return;
    inside_at_ = centre;
    inside_.clear();
    for (const Point& point : newton::stencil(centre)) inside_.push_back(inside_factor(point));
  }

  const SharedPasses& shared_;
  int level_;
  const AgeGrid& grid_;
  Descents& descents_;  // Under the shared passes.
  int size_;
  int node_;
  std::optional<double> age_;
  Point outside_at_, inside_at_;
  std::vector<AgeGrid::Curve> outside_, inside_;
};

SharedPasses::SharedPasses(const UndatedShiftTest& test, std::span<const double> typical,
                           std::vector<double> shift_ages)
    : test_(test),
      shift_ages_(std::move(shift_ages)),
      lower_(from_chart(test.chart().box().lower)),
      upper_(from_chart(test.chart().box().upper)),
      start_(from_chart(typical).cwiseMin(upper_)) {
  const ExactPrior exact = test.tables(rates(start_));
  edges_ = AgeGrid::edges_for(exact, shift_ages_);
  const double expected = test.log_null(exact, rates(start_).birth);
  for (; first_level_ < kGrids; ++first_level_) {
    const AgeGrid grid(test.calibrated(), edges_, 1 << first_level_, shift_ages_);
    const auto value = [&](const Point& point) {
      return AgeGrid::log_likelihood(grid.pass(rates(point), test.calibrated().tree().root()));
    };
    if (!(std::abs(value(start_) - expected) < 5 * kGridsAgree)) continue;
    const auto expand = [&](const Point& centre) {
      const std::vector<Point> points = newton::stencil(centre);
      return newton::expand(static_cast<int>(centre.size()),
                            [&](int i) { return value(points[i]); });
    };
    start_ = newton::climb(expand, start_, lower_, upper_, kRatioTolerance, kMostNewtonSteps).at;
    break;
  }
  constexpr double kManyLifetimes = 12;
  is_rugged_ = rates(start_).death * test.calibrated().time_scale() > kManyLifetimes;
}

Epoch SharedPasses::rates(const Point& point) const { return test_.chart().rates(to_chart(point)); }

const SharedPasses::Level& SharedPasses::level(int index) const {
  Level& own = levels_[index];
  std::call_once(own.has_grid, [&] {
    own.grid.emplace(test_.calibrated(), edges_, 1 << index, shift_ages_);
    own.start = own.grid->pass(rates(start_), test_.calibrated().tree().root());
  });
  return own;
}

// A grid that only checks results needs the first point alone.
const AgeGrid::Pass& SharedPasses::shared_pass(int index, std::size_t point) const {
  Level& own = levels_[index];
  if (point == 0) return own.start;
  std::call_once(own.has_stencil, [&] {
    const std::vector<Point> points = newton::stencil(start_);
    for (const Point& near : std::span(points).subspan(1))
      own.near.push_back(own.grid->pass(rates(near), test_.calibrated().tree().root()));
  });
  return own.near[point - 1];
}

ShiftFit SharedPasses::fit(int v, std::optional<double> age) const {
  if (age && !test_.allows(v, *age)) return ShiftFit::none();
  const auto size = start_.size();
  for (int index = first_level_; index + 1 < kGrids; ++index) {
    Descents descents;
    const auto [without, with] =
        Clade(*this, index, v, age, descents).climb(kRatioTolerance, kMostNewtonSteps);
    if (!without.converged || !with.converged) continue;
    const Clade finer(*this, index + 1, v, age, descents);
    const double error =
        (finer.value_at(with.centre.head(size), with.centre.tail(size)) - with.centre_value) -
        (finer.value_at(without.centre, without.centre) - without.centre_value);
    if (!(std::abs(error) < kGridsAgree)) continue;
    return {std::max(0.0, with.value - without.value + error),
            test_.chart().fitted_rates(to_chart(with.at.head(size))),
            test_.chart().fitted_rates(to_chart(with.at.tail(size)))};
  }
  return test_.fit(v, age);
}

double SharedPasses::hope(int v, std::optional<double> age, Descents& descents) const {
  constexpr double kRoughTolerance = 0.15;
  constexpr double kMargin = 0.3;
  if (is_rugged_ || first_level_ == kGrids || (age && !test_.allows(v, *age))) return kInfinity;
  const auto [without, with] =
      Clade(*this, first_level_, v, age, descents).climb(kRoughTolerance, 0);
  if (with.is_held_back && !with.converged) return kInfinity;
  // The last step is not taken, so its gain counts several times.
  const double found =
      with.centre_value + 3 * (with.value - with.centre_value) - without.centre_value + kMargin;
  return std::isnan(found) ? kInfinity : found;
}

}  // namespace stemcrown
