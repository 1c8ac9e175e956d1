#include "stemcrown/shifts/undated_test.hpp"

namespace stemcrown {
namespace {

constexpr double kTableTolerance = 1e-6;
constexpr double kRateTolerance = 1e-3;

LogCurve step_curve(double from, double value) {
  LogCurve curve;
  if (std::isfinite(value)) curve.extend(from, kInfinity, value);
  return curve;
}

}  // namespace

UndatedShiftTest::UndatedShiftTest(const CalibratedTree& calibrated, RateFamily family)
    : calibrated_(calibrated),
      chart_(family, calibrated.time_scale(), calibrated.time_scale() / 30,
             calibrated.tree().tip_count()) {}

ExactPrior UndatedShiftTest::tables(const Epoch& rates) const {
  return {calibrated_, std::make_shared<BirthDeath>(std::vector{rates}), kTableTolerance};
}

bool UndatedShiftTest::allows(int v, double age) const {
  return age > lower_of(v) && age < upper_of(calibrated_.tree().parent(v));
}

double UndatedShiftTest::lower_of(int v) const {
  const int place = calibrated_.skeleton_place(v);
  return place < 0 ? 0 : calibrated_.skeleton()[place].lower;
}

double UndatedShiftTest::upper_of(int v) const {
  while (calibrated_.skeleton_place(v) < 0) v = calibrated_.tree().parent(v);
  return calibrated_.skeleton()[calibrated_.skeleton_place(v)].upper;
}

// The engine's integrals from v up to the root, with `below` in place of that of v. At constant
// rates, p1 is f / birth.
double UndatedShiftTest::climb(const ExactPrior& prior, double birth, int v, LogCurve below) const {
  const Tree& tree = calibrated_.tree();
  for (; v != tree.root() && !below.pieces.empty(); v = tree.parent(v)) {
    const int parent = tree.parent(v);
    Product integrand;
    integrand.multiply(below);
    prior.multiply_by_subtree(integrand, tree.sibling(v), 1);
    const bool starts_here = parent == tree.root() && !calibrated_.origin();
    integrand.multiply(prior.density_curve(parent), starts_here ? 2 : 1);
    if (starts_here) integrand.scale(-2 * std::log(birth));
    double low = below.pieces.front().low;
    if (const int place = calibrated_.skeleton_place(parent); place >= 0) {
      const auto& skeleton_node = calibrated_.skeleton()[place];
      if (skeleton_node.is_fixed()) {
        below = step_curve(skeleton_node.lower, integrand.log_at(skeleton_node.lower));
        continue;
      }
      if (skeleton_node.weight) integrand.multiply(*skeleton_node.weight);
      low = std::max(low, skeleton_node.lower);
    }
    if (!(low < upper_of(parent))) return -kInfinity;
    below = cumulate(integrand, low, upper_of(parent), kTableTolerance);
  }
  if (below.pieces.empty()) return -kInfinity;
  const std::optional<double> origin = calibrated_.origin();
  return below.at(kInfinity) + (origin ? prior.model().log_single_descendant(*origin) : 0);
}

double UndatedShiftTest::log_likelihood(const Epoch& outside, const Epoch& inside, int v,
                                        std::optional<double> age) const {
  const Tree& tree = calibrated_.tree();
  const ExactPrior background = tables(outside);
  std::optional<ExactPrior> shifted;
  Product integrand;
  if (inside.birth != outside.birth || inside.death != outside.death) {
    shifted.emplace(tables(inside));
    integrand.multiply(shifted->density_curve(tree.root()));
    integrand.multiply(background.density_curve(tree.root()), -1);
    integrand.scale(std::log(outside.birth / inside.birth));
  }
  (shifted ? *shifted : background).multiply_by_subtree(integrand, v, 1);
  if (age && !allows(v, *age)) return -kInfinity;
  return climb(background, outside.birth, v,
               age ? step_curve(*age, integrand.log_at(*age))
                   : cumulate(integrand, lower_of(v), upper_of(tree.parent(v)), kTableTolerance));
}

ShiftFit UndatedShiftTest::fit(int v, std::optional<double> age) const {
  const Maximum without = chart_.fit(
      [&](std::span<const double> point) {
        return log_likelihood(chart_.rates(point), chart_.rates(point), v, age);
      },
      kRateTolerance);
  if (!std::isfinite(without.value)) return ShiftFit::none();
  const auto twice = [](std::vector<double> half) {
    half.reserve(2 * half.size());
    std::copy_n(half.begin(), half.size(), std::back_inserter(half));
    return half;
  };
  const auto with_shift = [&](std::span<const double> point) {
    const std::size_t half = point.size() / 2;
    return log_likelihood(chart_.rates(point.first(half)), chart_.rates(point.last(half)), v, age);
  };
  const Box box{twice(chart_.box().lower), twice(chart_.box().upper)};
  const Maximum with =
      require_convergence(maximise(with_shift, twice(without.at), box, 0.3, kRateTolerance));
  const std::span at(with.at);
  return {with.value - without.value, chart_.fitted_rates(at.first(at.size() / 2)),
          chart_.fitted_rates(at.last(at.size() / 2))};
}

double UndatedShiftTest::log_null(const ExactPrior& prior, double birth) const {
  return climb(prior, birth, 0, step_curve(0, 0));
}

std::vector<double> UndatedShiftTest::fit_null() const {
  const auto likelihood = [&](std::span<const double> point) {
    const Epoch rates = chart_.rates(point);
    return log_null(tables(rates), rates.birth);
  };
  return chart_.fit(likelihood, kRateTolerance).at;
}

}  // namespace stemcrown
