#include "stemcrown/shifts/dated_test.hpp"

#include <numeric>

namespace stemcrown {
namespace {

// The chance that a clade's parent is older than a given age. On the scale of F, the m nodes
// outside the clade are uniform, so that is the sum over j of the binomial chance that j of them
// are older, times the chance that the parent is among the j oldest. The latter does not depend on
// the rates.
class ParentChance {
 public:
  ParentChance(const Tree& tree, int clade, const std::vector<bool>& is_arbitrary,
               const std::vector<double>& log_factorials)
      : outside_(tree.tip_count() - tree.tips_below(clade)), log_factorials_(log_factorials) {
    std::vector<int> sizes;
    for (int v = tree.parent(clade); v != kNoNode; v = tree.parent(v)) {
      if (is_arbitrary.empty() || !is_arbitrary[v])
        sizes.push_back(tree.tips_below(v) - tree.tips_below(clade));
    }
    std::ranges::reverse(sizes);
    double log_least = 0;
    for (std::size_t i = 0; i < sizes.size(); ++i)
      log_least += std::log(sizes[i] / static_cast<double>(outside_ - i));
    log_least > -500 ? rank<double>(sizes) : rank<long double>(sizes);
  }

  // `gap` is log F(origin) - log F(age).
  double log_at(double gap) const {
    if (!(gap > 0)) return -kInfinity;
    const double odds = std::expm1(gap);
    const auto mode = static_cast<int>(
        std::ranges::partition_point(ratios_, [&](double ratio) { return ratio * odds > 1; }) -
        ratios_.begin());
    double sum = 1;
    double term = 1;
    for (int i = mode; i < std::ssize(ratios_) && term > kNegligible; ++i)
      sum += term *= ratios_[i] * odds;
    term = 1;
    // In this form, no division waits for the last.
    for (int i = mode - 1; i >= 0 && term > kNegligible; --i)
      sum += term *= 1 / (ratios_[i] * odds);
    const int older = first_ + mode;
    const double log_chance =
        mode < std::ssize(chances_) ? static_cast<double>(std::log(chances_[mode])) : 0;
    return log_chance + std::log(sum) + log_factorials_[outside_] - log_factorials_[older] -
           log_factorials_[outside_ - older] + older * std::log(-std::expm1(-gap)) -
           (outside_ - older) * gap;
  }

 private:
  static constexpr double kNegligible = 1e-15;

  // Going from the oldest node to the youngest, the next is the top of each remaining subtree with
  // a chance in proportion to its size. `waiting[i]` is the chance that ancestor i is next in line.
  template <typename Real>
  void rank(const std::vector<int>& sizes) {
    const auto depth = static_cast<int>(sizes.size());
    std::vector<Real> waiting(depth + 1);
    waiting[0] = 1;
    Real& placed = waiting[depth];
    ratios_.reserve(outside_);
    for (int step = 0, from = 0; step < outside_; ++step) {
      const Real before = placed;
      const Real share = Real{1} / (outside_ - step);
      for (int i = std::min(step, depth - 1); i >= from; --i) {
        waiting[i + 1] += waiting[i] * (sizes[i] * share);
        waiting[i] *= (outside_ - step - sizes[i]) * share;
      }
      while (from < depth && waiting[from] <= placed * (kNegligible / 100)) ++from;
      if (before > 0)
        ratios_.push_back(static_cast<double>(placed / before) * (outside_ - step) / (step + 1));
      if (placed == 0) first_ = step + 2;
      if (placed > 0 && from < depth) chances_.push_back(placed);
    }
  }

  int outside_;
  const std::vector<double>& log_factorials_;
  int first_ = 1;                     // The least j with any chance.
  std::vector<long double> chances_;  // From there, until they reach 1.
  std::vector<double> ratios_;        // Of each term to the one before, at even odds. They fall.
};

// The F at which p1 F^(tips - 1) is greatest. That process has no death, and F solves a quadratic.
double best_clade_level(int tips, double sampling) {
  const double missed = 1 - sampling;
  const double a = missed * (tips + 1);
  const double b = tips * (sampling - missed);
  const double c = sampling * (tips - 1);
  const double root = std::sqrt(b * b + 4 * a * c);
  return b > 0 ? 2 * c / (b + root) : (root - b) / (2 * a);
}

double log_clade_term(int tips, double sampling, double f) {
  const double missed = 1 - sampling;
  return std::log((sampling + missed * f) * (1 - f)) + (tips == 1 ? 0 : (tips - 1) * std::log(f));
}

}  // namespace

DatedShiftTest::DatedShiftTest(const Tree& tree, double origin, RateFamily family,
                               std::vector<bool> is_arbitrary)
    : tree_(tree),
      origin_(origin),
      family_(family),
      is_arbitrary_(std::move(is_arbitrary)),
      log_factorials_(tree.tip_count() + 1) {
  for (int i = 2; i <= tree.tip_count(); ++i)
    log_factorials_[i] = log_factorials_[i - 1] + std::log(i);
}

ShiftFit DatedShiftTest::fit(int v, double age) const {
  if (!(age > 0 && age < origin_)) return ShiftFit::none();
  const int tips = tree_.tips_below(v);
  const ParentChance parent(tree_, v, is_arbitrary_, log_factorials_);
  const RateChart chart(family_, origin_, age, tree_.tip_count());
  const auto likelihood = [&](bool shifted) {
    return [&, shifted](std::span<const double> point) {
      const BirthDeath process = chart.process(point);
      const double at_origin = process.log_cumulative(origin_);
      const double at_shift = process.log_cumulative(age);
      return process.log_single_descendant(origin_) + (tree_.tip_count() - tips) * at_origin +
             parent.log_at(at_origin - at_shift) +
             (shifted ? -process.log_single_descendant(age) : (tips - 1) * at_shift);
    };
  };
  constexpr double kTolerance = 1e-6;
  const double without = chart.fit(likelihood(false), kTolerance).value;
  const Maximum outside = chart.fit(likelihood(true), kTolerance);
  const double sampling = family_.sampling;
  const double f = best_clade_level(tips, sampling);
  // Without death, F / (1 - F) = sampling (exp(birth age) - 1).
  const Epoch inside{0, std::log1p(f / (1 - f) / sampling) / age, 0, sampling};
  return {std::max(outside.value + log_clade_term(tips, sampling, f) - without, 0.0),
          chart.fitted_rates(outside.at), inside};
}

}  // namespace stemcrown
