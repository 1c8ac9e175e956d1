#include "shifts/box_newton.hpp"

#include <Eigen/Cholesky>
#include <array>
#include <optional>

namespace stemcrown::newton {
namespace {

constexpr double kSpacing = 3e-4;
constexpr double kWidestStep = 1.5;
constexpr double kNoRise = 2e-5;

// In a stencil, one step along coordinate i has this index, and two steps have the next.
int step_index(int i) { return 1 + 2 * i; }

struct Step {
  Point change;
  double gain = 0;
  bool is_damped = false;
};

// The maximum of the quadratic less a penalty on the step's length, among changes from `least` to
// `most`. Nothing unless that is concave in the coordinates that are not held at a bound.
std::optional<Point> bounded_step(const Quadratic& near, const Point& least, const Point& most,
                                  double damping) {
  const auto size = static_cast<int>(least.size());
  const Square stiffness = damping * Square::Identity(size, size) - near.bend;
  Point change = Point::Zero(size);
  std::array<bool, kMostCoordinates> held{};
  std::array<bool, kMostCoordinates> released{};
  for (int i = 0; i < size; ++i) held[i] = (near.slope[i] > 0 ? most[i] : least[i]) == 0;
  for (bool settled = false; !settled;) {
    Square system = stiffness;
    Point force = near.slope - stiffness * change;
    for (int i = 0; i < size; ++i) {
      if (!held[i]) continue;
      system.row(i).setZero();
      system.col(i).setZero();
      system(i, i) = 1;
      force[i] = 0;
    }
    const Eigen::LLT<Square> factor(system);
    if (factor.info() != Eigen::Success) return std::nullopt;
    const Point direction = factor.solve(force);
    double share = 1;
    int blocking = -1;
    for (int i = 0; i < size; ++i) {
      const double room = (direction[i] > 0 ? most[i] : least[i]) - change[i];
      if (direction[i] == 0 || room / direction[i] >= share) continue;
      share = room / direction[i];
      blocking = i;
    }
    change += share * direction;
    if (blocking >= 0) {
      change[blocking] = direction[blocking] > 0 ? most[blocking] : least[blocking];
      held[blocking] = true;
      continue;
    }
    force = near.slope - stiffness * change;
    settled = true;
    for (int i = 0; i < size && settled; ++i) {
      if (!held[i] || released[i] || change[i] == (force[i] > 0 ? most[i] : least[i])) continue;
      held[i] = settled = false;
      released[i] = true;
    }
  }
  return change;
}

Step step_within(const Quadratic& near, const Point& least, const Point& most, double radius) {
  for (double damping = 0;; damping = std::max(3 * damping, 1e-4)) {
    const std::optional<Point> change = bounded_step(near, least, most, damping);
    if (!change || change->lpNorm<Eigen::Infinity>() > radius) continue;
    return {*change, change->dot(near.slope + near.bend * *change / 2), damping > 0};
  }
}

}  // namespace

std::vector<Point> stencil(const Point& centre) {
  std::vector<Point> points{centre};
  for (int i = 0; i < centre.size(); ++i) {
    for (const int steps : {1, 2}) points.emplace_back(centre)[i] += steps * kSpacing;
  }
  if (centre.size() == 2) points.emplace_back(centre.array() + kSpacing);
  return points;
}

Quadratic expand(int size, const std::function<double(int)>& value) {
  Quadratic near{value(0), Point(size), Square(size, size)};
  double rises = 0;
  for (int i = 0; i < size; ++i) {
    const double first = value(step_index(i)) - near.value;
    const double second = value(step_index(i) + 1) - near.value;
    near.slope[i] = (4 * first - second) / (2 * kSpacing);
    near.bend(i, i) = (second - 2 * first) / (kSpacing * kSpacing);
    rises += first;
  }
  if (size == 2) {
    near.bend(0, 1) = near.bend(1, 0) =
        (value(step_index(2)) - near.value - rises) / (kSpacing * kSpacing);
  }
  return near;
}

Quadratic expand_pair(int size, const std::function<double(int, int)>& value) {
  const Quadratic first = expand(size, [&](int i) { return value(i, 0); });
  const Quadratic second = expand(size, [&](int j) { return value(0, j); });
  const auto rise = [](const Quadratic& own, int i) {
    return kSpacing * (own.slope[i] + kSpacing * own.bend(i, i) / 2);
  };
  Square mixed(size, size);
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j) {
      mixed(i, j) =
          (value(step_index(i), step_index(j)) - first.value - rise(first, i) - rise(second, j)) /
          (kSpacing * kSpacing);
    }
  }
  Quadratic near{first.value, Point(2 * size), Square(2 * size, 2 * size)};
  near.slope << first.slope, second.slope;
  near.bend << first.bend, mixed, mixed.transpose(), second.bend;
  return near;
}

Peak climb(const std::function<Quadratic(const Point&)>& function, const Point& start,
           const Point& lower, const Point& upper, double tolerance, int most_steps) {
  Point centre = start;
  Quadratic near = function(centre);
  if (!near.is_finite()) return {centre, centre, near.value, near.value, false, true};
  double radius = kWidestStep / 2;
  for (int steps = 0;; ++steps) {
    const Step step = step_within(near, lower - centre, upper - centre, radius);
    const Point next = (centre + step.change).cwiseMax(lower).cwiseMin(upper);
    const double length = step.change.lpNorm<Eigen::Infinity>();
    // A full step misses by the cubic term, which is about its gain times its length. One that
    // was held back says nothing of what lies beyond it, unless it gains next to nothing.
    const bool converged =
        step.is_damped ? step.gain < kNoRise : step.gain * std::min(4.0, 3 * length) < tolerance;
    if (converged || steps == most_steps)
      return {centre, next, near.value, near.value + step.gain, converged, step.is_damped};
    const Quadratic there = function(next);
    const double share = there.is_finite() ? (there.value - near.value) / step.gain : -1;
    radius = share < 0.25 ? length / 3 : std::clamp(2.5 * length, radius, kWidestStep);
    if (share <= 0) continue;
    centre = next;
    near = there;
  }
}

}  // namespace stemcrown::newton
