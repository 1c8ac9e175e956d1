#include "partition_steps.hpp"

#include "local_normal.hpp"
#include "stemcrown/core/root_branch.hpp"

namespace stemcrown::moves {

void PartitionRate::set(State& state, double value) const {
  const double rise = std::log(value / get(state));
  state.set(parameter->part(part), value);
  for (int v = 0; of_group != nullptr && v < clock->tree().root(); ++v) {
    if (!repeats_root_branch(clock->tree(), v))
      of_group->set_log_length(state, part, v, of_group->log_length(state, part, v) + rise);
  }
}

double PartitionRate::log_span(const State& state) const {
  double length = 0;
  for (int v = 0; v < clock->tree().root(); ++v) length += clock->length(state, partition, v);
  return std::log(length / get(state));
}

// No step on the parameters or the rates changes the span.
bool PartitionSteps::begin(const State& state, std::span<double> memory) {
  schedule_ = memory.first(kScheduleSize);
  memory_ = memory.subspan(kScheduleSize);
  if (rate_.parameter != nullptr) log_span_ = rate_.log_span(state);
  return has_learned_ = normal_.read(memory_, dimension());
}

// The rate comes first.
std::vector<double> PartitionSteps::get(const State& state) const {
  std::vector<double> point = block_.get(state);
  if (rate_.parameter != nullptr)
    point.insert(point.begin(), std::log(rate_.get(state)) + log_span_);
  return point;
}

// Returns the change in the log Jacobian of the parameters.
double PartitionSteps::set_block(State& state, const double* point) const {
  const double before = block_.log_jacobian(state);
  block_.set(state, point + (dimension() - block_.dimension()));
  return block_.log_jacobian(state) - before;
}

// The same for the rate, whose coordinate is a log.
double PartitionSteps::set_rate(State& state, double coordinate) const {
  const double rise = coordinate - log_span_ - std::log(rate_.get(state));
  rate_.set(state, std::exp(coordinate - log_span_));
  return rise;
}

double PartitionSteps::propose(Step& step, double angle) const {
  State& state = step.state();
  std::vector<double> point = get(state);
  double log_hastings = normal_.turn(point, held(), angle, step.rng());
  log_hastings += set_block(state, point.data());
  if (rate_.parameter != nullptr && !rate_.is_share) log_hastings += set_rate(state, point[0]);
  return std::isnan(log_hastings) ? -kInfinity : log_hastings;
}

// With much data, random steps would take most of warm-up to find the peak and learn its shape.
void PartitionSteps::climb(Step& step) {
  constexpr double kLastClimb = 40;
  constexpr double kLongestStep = 1;
  constexpr int kMostHalvings = 6;
  constexpr double kNear = 4;     // The mean squared score of a point that has arrived.
  constexpr double kWider = 1.3;  // Since the lengths vary too.
  if (!step.warming_up() || dimension() == held()) return;
  const double runs = ++schedule_[kRuns];
  if (runs < schedule_[kNextClimb] || runs > kLastClimb) return;
  // The peak moves while the lengths settle, so it is sought again now and then.
  schedule_[kNextClimb] = 2 * runs;
  State& state = step.state();
  const std::vector<double> here = get(state);
  const auto start = Eigen::VectorXd::Map(here.data(), dimension());
  const auto write = [&](const Eigen::VectorXd& shift) {
    const Eigen::VectorXd point = start + shift;
    const double log_jacobian =
        set_block(state, point.data()) +
        (rate_.parameter == nullptr || shift[0] == 0 ? 0 : set_rate(state, point[0]));
    return std::isnan(log_jacobian) ? -kInfinity : log_jacobian;
  };
  const std::optional<LocalNormal> local = LocalNormal::measure(
      dimension(), [&](const Eigen::VectorXd& shift) { return step.probe(write(shift)); });
  if (!local) return;
  Eigen::VectorXd shift = local->step_to_mean(held());
  if (shift.dot(local->slope) < kNear * dimension()) {
    LearnedNormal::assume(start + shift, kWider * local->covariance(), memory_);
    has_learned_ = normal_.read(memory_, dimension());
    return;
  }
  if (runs < kLastClimb / 2) schedule_[kNextClimb] = 0;
  shift /= std::max(1.0, shift.cwiseAbs().maxCoeff() / kLongestStep);
  for (int i = 0; i < kMostHalvings && !step.decide(write(shift)); ++i) shift /= 2;
}

void PartitionSteps::run(Step& step, Tuner& tuner) {
  const auto observe = [&] {
    if (step.warming_up()) LearnedNormal::observe(get(step.state()), memory_);
  };
  climb(step);
  observe();
  if (!has_learned_) return;
  for (int i = 0; i < proposal_count(); ++i) {
    // Far out on a ridge every fresh draw may fail, and only short turns lead back.
    constexpr double kShortTurn = 0.35;
    const bool is_short = i % 3 == 1;
    const bool accepted =
        step.decide(propose(step, (is_short ? kShortTurn : 1) * std::atan(tuner.scale)));
    if (!is_short) step.learn(tuner, accepted);
    observe();
  }
  if (!rate_.is_share) return;
  log_share_ = normal_.first_given_rest(get(step.state()));
  log_share_.mean -= log_span_;
}

// At a fixed sum, the two logs are nearly straight in the log odds, which therefore have about the
// normal distribution below. It does not depend on the odds.
void PartitionSteps::trade(Step& step, Tuner& tuner, const PartitionSteps& other) const {
  State& state = step.state();
  const double own = rate_.get(state);
  const double rest = other.rate_.get(state);
  const auto [own_mean, own_variance] = log_share_;
  const auto [rest_mean, rest_variance] = other.log_share_;
  const double usual_sum = log_add(own_mean, rest_mean);
  const double rise = std::exp(rest_mean - usual_sum);  // Of the first log; the other's is 1 less.
  const double precision = square(rise) / own_variance + square(1 - rise) / rest_variance;
  const double pull = rise / own_variance - (1 - rise) / rest_variance;
  const double mean = own_mean - rest_mean - (std::log(own + rest) - usual_sum) * pull / precision;

  const double before = (std::log(own / rest) - mean) * std::sqrt(precision);
  double score = before;
  const double log_hastings = turn_scores({&score, 1}, std::atan(tuner.scale), step.rng());
  const OddsStep odds = step_odds(own, rest, (score - before) / std::sqrt(precision));
  rate_.set(state, odds.part);
  other.rate_.set(state, odds.rest);
  step.learn(tuner, step.decide(log_hastings + odds.log_jacobian));
}

}  // namespace stemcrown::moves
