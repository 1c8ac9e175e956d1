#include "traits/rate_iteration.hpp"

#include <Eigen/Cholesky>
#include <deque>

#include "stemcrown/traits/least_squares.hpp"

namespace stemcrown::traits {
namespace {

// The latest steps. Of their mixtures, it finds the one that would move least.
class StepHistory {
 public:
  Matrix mix(const Matrix& next, const Matrix& change) {
    constexpr std::size_t kRemembered = 12;
    if (steps_.size() > kRemembered) steps_.pop_front();
    const auto count = std::ssize(steps_);
    Matrix differences(change.size(), count + 1);
    differences.col(0) = change.reshaped();
    std::vector<int> used;
    for (int i = 0; i < count; ++i) {
      differences.col(1 + i) = (change - steps_[count - 1 - i].second).reshaped();
      used.push_back(i);
    }
    const LeastSquares fit({Matrix(differences.transpose()) * differences}, used);
    Matrix mixed = next;
    for (int i = 0; i < count; ++i)
      mixed -= fit.coefficients(i, 0) * (next - steps_[count - 1 - i].first);
    steps_.emplace_back(next, change);
    return mixed;
  }

  void forget() { steps_.clear(); }

 private:
  std::deque<std::pair<Matrix, Matrix>> steps_;
};

}  // namespace

SettledRate settle_rate(const std::function<RateStep(const Matrix&)>& step, Matrix start,
                        double rows, double rival) {
  constexpr int kMostSteps = 1000;
  constexpr double kSettledGain = 1e-12;
  Matrix rate = std::move(start);
  RateStep last = step(rate);
  StepHistory history;
  for (int steps = 0; steps < kMostSteps && std::isfinite(last.log_likelihood); ++steps) {
    // In units of the rate itself, a step gains rows / 4 times its squared length.
    const Eigen::LLT<Matrix> unit(rate);
    Matrix change = unit.matrixL().solve(Matrix(last.next - rate));
    change = unit.matrixL().solve(Matrix(change.transpose()));
    const double deficit = std::max(0.0, rival - last.log_likelihood);
    if (rows / 4 * change.squaredNorm() <
        kSettledGain * static_cast<double>(rate.size()) + 1e-4 * deficit * std::min(deficit, 1.0))
      return {rate, true};
    Matrix mixed = history.mix(last.next, change);
    RateStep tried = step(mixed);
    // The plain step never loses.
    if (!(tried.log_likelihood > last.log_likelihood - 1e-8)) {
      history.forget();
      tried = step(mixed = last.next);
    }
    rate = std::move(mixed);
    last = std::move(tried);
  }
  return {rate, false};
}

}  // namespace stemcrown::traits
