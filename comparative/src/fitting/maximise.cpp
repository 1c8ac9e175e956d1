#include "stemcrown/fitting/maximise.hpp"

#include <nlopt.h>

#include <boost/math/tools/minima.hpp>
#include <exception>
#include <memory>

#include "stemcrown/core/error.hpp"

namespace stemcrown {
namespace {

struct Search {
  const Objective& objective;
  nlopt_opt optimiser;
  Maximum best{};
  double worst = kInfinity;
  std::exception_ptr failure{};

  // A point that is ruled out gets a poor but finite value, which the quadratic model can take.
  double at(std::span<const double> point) {
    const double value = objective(point);
    if (!std::isfinite(value)) return worst < kInfinity ? worst - 100 : -1e30;
    worst = std::min(worst, value);
    if (value > best.value) best = {{point.begin(), point.end()}, value};
    return value;
  }

  static double call(unsigned size, const double* point, double* /*gradient*/, void* self) {
    Search& search = *static_cast<Search*>(self);
    try {
      return search.at({point, size});
    } catch (...) {
      search.failure = std::current_exception();
      nlopt_force_stop(search.optimiser);
      return 0;
    }
  }
};

}  // namespace

Maximum require_convergence(Maximum found) {
  if (found.converged) return found;
  throw InputError(
      "a likelihood was still rising when its search ran out of steps, so there is no result; "
      "try a model with fewer parameters");
}

Maximum maximise(const Objective& objective, std::vector<double> start, const Box& box, double step,
                 double tolerance) {
  if (start.empty()) return {{}, objective(start)};
  const auto size = static_cast<int>(start.size());
  const std::unique_ptr<nlopt_opt_s, decltype(&nlopt_destroy)> optimiser(
      nlopt_create(size == 1 ? NLOPT_LN_NELDERMEAD : NLOPT_LN_BOBYQA, size), nlopt_destroy);
  std::vector<double> steps(size);
  for (int i = 0; i < size; ++i) {
    start[i] = std::clamp(start[i], box.lower[i], box.upper[i]);
    steps[i] = std::min(step, (box.upper[i] - box.lower[i]) / 3);
  }
  Search search{objective, optimiser.get(), {start, -kInfinity}};
  search.at(start);
  nlopt_set_max_objective(optimiser.get(), Search::call, &search);
  nlopt_set_lower_bounds(optimiser.get(), box.lower.data());
  nlopt_set_upper_bounds(optimiser.get(), box.upper.data());
  nlopt_set_initial_step(optimiser.get(), steps.data());
  nlopt_set_xtol_abs1(optimiser.get(), tolerance);
  nlopt_set_maxeval(optimiser.get(), 500 * size + 40 * size * size);
  // A run that is cut short goes on from its best point, unless all its steps gained nothing.
  constexpr int kMostRuns = 4;
  constexpr double kNoGain = 1e-7;
  bool converged = false;
  for (int run = 0; run < kMostRuns && !converged; ++run) {
    const double before = search.best.value;
    start = search.best.at;
    double value = 0;
    const nlopt_result status = nlopt_optimize(optimiser.get(), start.data(), &value);
    if (search.failure) std::rethrow_exception(search.failure);
    if (status == NLOPT_OUT_OF_MEMORY) throw std::bad_alloc();
    if (status == NLOPT_INVALID_ARGS) throw std::invalid_argument("maximise: an unusable box");
    const bool cut_short = status == NLOPT_MAXEVAL_REACHED || status == NLOPT_FAILURE;
    converged = !cut_short || search.best.value <= before + kNoGain;
  }
  search.best.converged = converged;
  return search.best;
}

Maximum maximise_on_line(const std::function<double(double)>& objective, double lower, double upper,
                         int points, int bits) {
  Maximum best{{lower}};
  const auto cost = [&](double x) {
    const double value = objective(x);
    if (!std::isfinite(value)) return 1e100;
    if (value > best.value) best = {{x}, value};
    return -value;
  };
  const auto refine = [&](double from, double to) {
    boost::math::tools::brent_find_minima(cost, from, to, bits);
  };
  if (points == 0) refine(lower, upper);
  const auto place = [&](int i) {
    return std::lerp(lower, upper, std::clamp(i / (points - 1.0), 0.0, 1.0));
  };
  std::vector<double> costs(points);
  for (int i = 0; i < points; ++i) costs[i] = cost(place(i));
  for (int i = 0; i < points; ++i) {
    const double left = costs[i == 0 ? 1 : i - 1];
    const double right = costs[i == points - 1 ? i - 1 : i + 1];
    // A parabola through three points rises above the highest by far less than they differ.
    const bool may_win = std::max(left, right) - 2 * costs[i] >= best.value;
    if (costs[i] < left && costs[i] <= right && may_win) refine(place(i - 1), place(i + 1));
  }
  return best;
}

}  // namespace stemcrown
