#include "hessian/climb.hpp"

#include <bit>
#include <ranges>

#include "hessian/length_hessian.hpp"

namespace stemcrown {

using Eigen::VectorXd;

bool Climb::is_held(int i) const {
  return point_[i] == (here_.gradient[i] < 0 ? objective_.lower() : objective_.upper())[i];
}

VectorXd Climb::places() const {
  VectorXd found = point_;
  found.head(objective_.branch_count()) = point_.head(objective_.branch_count()).cwiseSqrt();
  return found;
}

// The gradient in the places.
VectorXd Climb::forces() const {
  VectorXd found = here_.gradient;
  for (int i = 0; i < objective_.branch_count(); ++i) found[i] *= 2 * std::sqrt(point_[i]);
  return found;
}

void Climb::measure() {
  here_ = objective_.derivatives(point_, FitObjective::Order::kCurvatures);
  if (settle_short_branches())
    here_ = objective_.derivatives(point_, FitObjective::Order::kCurvatures);
  stiffness_ = here_.curvatures;
  for (int i = 0; i < objective_.branch_count(); ++i) stiffness_[i] *= 4 * point_[i];
}

// A place feels no force at 0, so it would be slow both to reach 0 and to leave it. Such a length
// takes a Newton step of its own instead.
bool Climb::settle_short_branches() {
  constexpr double kSlightGain = 0.05;
  constexpr double kLongestStep = 0.01;
  for (const double size : {1.0, 0.2}) {
    VectorXd settled = point_;
    for (int i = 0; i < objective_.branch_count(); ++i) {
      const double step = here_.gradient[i] / here_.curvatures[i];
      if (is_held(i)) continue;
      if (step > 3 * point_[i]) settled[i] += size * std::min(step, kLongestStep);
      if (step < -point_[i] && -here_.gradient[i] * point_[i] < kSlightGain)
        settled[i] = objective_.lower()[i];
    }
    if (settled == point_) return false;
    if (!(objective_.value(settled) > here_.value)) continue;
    point_ = settled;
    return true;
  }
  return false;
}

// What Newton steps in single coordinates promise, each of at most 1.
double Climb::single_gains() const {
  double sum = 0;
  for (int i = 0; i < objective_.size(); ++i) {
    const double slope = std::abs(here_.gradient[i]);
    const double room = here_.gradient[i] < 0 ? point_[i] - objective_.lower()[i]
                                              : objective_.upper()[i] - point_[i];
    if (slope > 0) sum += slope * std::min(room, slope / (here_.curvatures[i] + slope) / 2);
  }
  return sum;
}

// The gradient adds to each curvature, so that without secants a length falls no further than 0,
// and a log moves by 1 at most.
VectorXd Climb::direction() const {
  constexpr double kLeastStiffness = 1e-6;
  VectorXd is_free(objective_.size());
  VectorXd give(objective_.size());
  for (int i = 0; i < objective_.size(); ++i) {
    const double pull = (i < objective_.branch_count() ? 2 : 1) * std::abs(here_.gradient[i]);
    is_free[i] = is_held(i) ? 0 : 1;
    give[i] = is_free[i] / (stiffness_[i] + pull + kLeastStiffness);
  }
  VectorXd step = forces().cwiseProduct(is_free);
  std::vector<std::pair<Secant, double>> used;
  for (const Secant& whole : std::views::reverse(secants_)) {
    Secant secant{whole.step.cwiseProduct(is_free), whole.fall.cwiseProduct(is_free)};
    const double curvature = secant.step.dot(secant.fall);
    if (!(curvature > 1e-3 * whole.step.dot(whole.fall))) continue;
    const double along = secant.step.dot(step) / curvature;
    step -= along * secant.fall;
    used.emplace_back(std::move(secant), along);
  }
  step = step.cwiseProduct(give);
  for (const auto& [secant, along] : std::views::reverse(used))
    step += (along - secant.fall.dot(step) / secant.step.dot(secant.fall)) * secant.step;
  return step;
}

// A length that went too far either way would be slow to come back.
VectorXd Climb::moved(const VectorXd& step) const {
  constexpr double kMostShrinking = 0.1;
  constexpr double kLongestStep = 2;
  VectorXd found = places();
  for (int i = 0; i < objective_.size(); ++i) {
    double& x = found[i];
    x = i < objective_.branch_count()
            ? square(std::clamp(x + step[i], kMostShrinking * x, 2 * x + 0.05))
            : x + std::clamp(step[i], -kLongestStep, kLongestStep);
    if (step[i] == 0) x = point_[i];
  }
  return found.cwiseMax(objective_.lower()).cwiseMin(objective_.upper());
}

// Tries the whole step, and then the top of the parabola through the last trial.
bool Climb::advance(const VectorXd& step) {
  constexpr int kMostTrials = 12;
  constexpr std::size_t kMostSecants = 40;
  Secant secant{-places(), forces()};
  const double slope = step.dot(secant.fall);
  double size = 1;
  for (int trial = 0; trial < kMostTrials && slope > 0; ++trial) {
    const VectorXd tried = moved(size * step);
    const double share = (objective_.value(tried) - here_.value) / (slope * size);
    if (!(share > 0.01)) {
      size *= std::isfinite(share) ? std::max(0.1, 0.5 / (1 - share)) : 0.1;
      continue;
    }
    point_ = tried;
    here_ = objective_.derivatives(point_, FitObjective::Order::kGradient);
    secant.step += places();
    secant.fall -= forces();
    if (secant.step.dot(secant.fall) > 0) secants_.push_back(std::move(secant));
    if (secants_.size() > kMostSecants) secants_.pop_front();
    return true;
  }
  return false;
}

bool Climb::run(double tolerance) {
  constexpr unsigned kMostIterations = 3000;
  // On a ridge, the secants need some steps to find its direction.
  constexpr std::size_t kPatience = 6;
  constexpr double kFarGain = 2;  // For each coordinate. Secants from so far away would mislead.
  constexpr double kRounding = 1e-9;
  const VectorXd start = point_;
  std::vector<double> values{objective_.value(point_)};
  double greatest_gain = tolerance;
  double share = 0;
  bool is_far = true;
  bool converged = false;
  for (unsigned k = 1; k <= kMostIterations && !converged; ++k) {
    pulse_({"parts of the way to the best branch lengths", std::lround(100 * share), 100});
    ++iterations_;
    if (is_far) secants_.clear();
    if (is_far || (k >= 8 && std::has_single_bit(k))) measure();
    const bool has_advanced = advance(direction());
    is_far = here_.value - values.back() > kFarGain * objective_.size();
    values.push_back(here_.value);
    const double gain = here_.value - values[k - std::min<std::size_t>(k, kPatience)];
    if (has_advanced && (k < kPatience || gain >= tolerance)) {
      // The gains fall about geometrically.
      greatest_gain = std::max(greatest_gain, gain);
      const double left = std::log(gain / tolerance) / std::log(2 * greatest_gain / tolerance);
      share = std::clamp(1 - left, share, 0.99);
      continue;
    }
    measure();
    converged = single_gains() < tolerance + kRounding * std::abs(here_.value);
    if (has_advanced) continue;
    if (secants_.empty() && here_.value == values.back()) break;
    secants_.clear();
  }
  stayed_ = converged && here_.value - values[0] < tolerance;
  if (stayed_) point_ = start;
  return converged;
}

PartitionFit Climb::finish(double tolerance, std::span<const std::string> tip_names) {
  PartitionFit fit;
  fit.converged = run(tolerance);
  fit.iterations = iterations_;
  const auto top = objective_.derivatives(point_, FitObjective::Order::kGradient);
  const BlockTree& tree = objective_.tree();
  const int branches = tree.branch_count();
  fit.block.parents = tree.parents;
  for (const int tip : tree.tips) fit.block.names.push_back(tip < 0 ? "" : tip_names[tip]);
  fit.block.lengths.assign(point_.begin(), point_.begin() + branches);
  fit.block.gradient.assign(top.gradient.begin(), top.gradient.begin() + branches);
  fit.tip_of_node = tree.tips;
  fit.parameters = objective_.parameters(point_);
  fit.block.hessian =
      length_hessian(objective_.patterns(), tree, fit.parameters, fit.block.lengths, pulse_);
  fit.log_likelihood = top.value;
  return fit;
}

}  // namespace stemcrown
