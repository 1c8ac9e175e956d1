#include "learned_normal.hpp"

#include <Eigen/Cholesky>
#include <boost/random/gamma_distribution.hpp>

#include "stemcrown/core/numeric.hpp"

namespace stemcrown::moves {

// A t is a normal of unknown variance. That is drawn given the scores, and the turn is reversible
// for the normal. So the whole step is reversible for the t, whose density enters the ratio.
double turn_scores(std::span<double> scores, double angle, Rng& rng) {
  const auto count = static_cast<double>(scores.size());
  const double freedom = 8 + count;
  const double shape = (freedom + count) / 2;
  double before = freedom;
  for (const double score : scores) before += square(score);
  const double spread = std::sqrt(before / 2 / boost::random::gamma_distribution<>(shape)(rng));
  const double keep = std::cos(angle);
  const double renew = spread * std::sin(angle);
  double after = freedom;
  for (double& score : scores) {
    score = keep * score + renew * draw_normal(rng);
    after += square(score);
  }
  return shape * std::log(after / before);
}

// The memory has the count, the mean and the covariance. Both forget the start of warm-up.
void LearnedNormal::observe(std::span<const double> point, std::span<double> memory) {
  const auto size = std::ssize(point);
  const double weight = 4 / (++memory[0] + 3);
  auto mean = Eigen::VectorXd::Map(&memory[1], size);
  auto covariance = Eigen::MatrixXd::Map(&memory[1 + size], size, size);
  const Eigen::VectorXd deviation = Eigen::VectorXd::Map(point.data(), size) - mean;
  mean += weight * deviation;
  covariance = (1 - weight) * (covariance + weight * deviation.lazyProduct(deviation.transpose()));
}

void LearnedNormal::assume(const Eigen::VectorXd& mean, const Eigen::MatrixXd& covariance,
                           std::span<double> memory) {
  constexpr double kPointsForEach = 20;
  memory[0] = kPointsForEach * static_cast<double>(mean.size());
  std::ranges::copy(covariance.reshaped(), std::ranges::copy(mean, &memory[1]).out);
}

bool LearnedNormal::read(std::span<const double> memory, int dimension) {
  if (memory[0] < 4 + 3 * dimension) return false;
  mean_ = Eigen::VectorXd::Map(&memory[1], dimension);
  root_ = Eigen::MatrixXd::Map(&memory[1 + dimension], dimension, dimension);
  // Few samples make some directions look narrower than they are.
  root_.diagonal() = root_.diagonal().array() * (1 + 4 * dimension / memory[0]) + 1e-12;
  return Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>>(root_).info() == Eigen::Success;
}

Eigen::VectorXd LearnedNormal::scores_of(std::span<const double> point) const {
  return root_.triangularView<Eigen::Lower>().solve(
      Eigen::VectorXd::Map(point.data(), mean_.size()) - mean_);
}

double LearnedNormal::turn(std::span<double> point, int held, double angle, Rng& rng) const {
  Eigen::VectorXd scores = scores_of(point);
  const double log_hastings = turn_scores({scores.data() + held, point.size() - held}, angle, rng);
  // From far out, the draw may be absurd. The way back is as long, so refusing it leaves no error.
  constexpr double kLongestStep = 20;
  for (int i = held; i < mean_.size(); ++i) {
    const double turned = mean_[i] + root_.row(i).head(i + 1).dot(scores.head(i + 1));
    if (!(std::abs(turned - point[i]) < kLongestStep)) return -kInfinity;
    point[i] = turned;
  }
  return log_hastings;
}

// The scores change along one line with that coordinate, and are least at its mean.
LearnedNormal::Moments LearnedNormal::first_given_rest(std::span<const double> point) const {
  const Eigen::VectorXd line =
      root_.triangularView<Eigen::Lower>().solve(Eigen::VectorXd::Unit(mean_.size(), 0));
  const double variance = 1 / line.squaredNorm();
  return {point[0] - variance * line.dot(scores_of(point)), variance};
}

}  // namespace stemcrown::moves
