#include "partition_steps.hpp"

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
  memory_ = memory;
  if (rate_.parameter != nullptr) log_span_ = rate_.log_span(state);
  return has_learned_ = normal_.read(memory, dimension());
}

// The rate comes first.
std::vector<double> PartitionSteps::get(const State& state) const {
  std::vector<double> point = block_.get(state);
  if (rate_.parameter != nullptr)
    point.insert(point.begin(), std::log(rate_.get(state)) + log_span_);
  return point;
}

double PartitionSteps::propose(Step& step, double angle) const {
  State& state = step.state();
  std::vector<double> point = get(state);
  const double first = point[0];
  double log_hastings = normal_.turn(point, held(), angle, step.rng()) - block_.log_jacobian(state);
  block_.set(state, point.data() + (dimension() - block_.dimension()));
  if (rate_.parameter != nullptr && !rate_.is_share) {
    rate_.set(state, std::exp(point[0] - log_span_));
    log_hastings += point[0] - first;  // The Jacobian of a log.
  }
  log_hastings += block_.log_jacobian(state);
  return std::isnan(log_hastings) ? -kInfinity : log_hastings;
}

void PartitionSteps::run(Step& step, Tuner& tuner) {
  const auto observe = [&] {
    if (step.warming_up()) LearnedNormal::observe(get(step.state()), memory_);
  };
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
