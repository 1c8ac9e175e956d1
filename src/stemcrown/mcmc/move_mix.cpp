#include "stemcrown/mcmc/move_mix.hpp"

#include "stemcrown/core/numeric.hpp"

namespace stemcrown {
namespace {

// Jumps do not show everything that a move is good for, so no frequency strays further than this
// factor from where it started.
constexpr double kLeeway = 3;
// The slowest variables count the most: their times enter the objective to this power.
constexpr double kEmphasis = 3;
constexpr double kFewestRuns = 8;

}  // namespace

MoveMix::MoveMix(Model& model) : model_(model) {
  for (const auto& scheduled : model.moves) {
    initial_.push_back(scheduled.frequency * std::sqrt(scheduled.move->work()));
  }
  restart();
}

void MoveMix::restart() {
  const auto values = model_.state.all();
  last_.assign(values.begin(), values.end());
  origin_ = last_;
  sum_.assign(values.size(), 0);
  sum_of_squares_ = sum_;
  squared_jumps_.assign(model_.moves.size(), sum_);
  runs_.assign(model_.moves.size(), 0);
  rounds_ = 0;
}

void MoveMix::observe_move(std::size_t move) {
  const auto values = model_.state.all();
  std::vector<double>& jumps = squared_jumps_[move];
  for (std::size_t i = 0; i < values.size(); ++i) {
    jumps[i] += square(values[i] - last_[i]);
    last_[i] = values[i];
  }
  ++runs_[move];
}

void MoveMix::observe_round() {
  for (std::size_t i = 0; i < last_.size(); ++i) {
    sum_[i] += last_[i] - origin_[i];
    sum_of_squares_[i] += square(last_[i] - origin_[i]);
  }
  ++rounds_;
}

std::vector<double> MoveMix::shares_of_gain() const {
  const std::size_t moves = runs_.size();
  std::vector<double> shares(moves);
  std::vector<double> speeds(moves);
  double total = 0;
  for (std::size_t i = 0; i < last_.size(); ++i) {
    const double variance = sum_of_squares_[i] / rounds_ - square(sum_[i] / rounds_);
    double speed = 0;
    for (std::size_t m = 0; m < moves; ++m) {
      speeds[m] = model_.moves[m].frequency * squared_jumps_[m][i] / runs_[m];
      speed += speeds[m];
    }
    if (!(variance > 0 && speed > 0)) continue;
    const double weight = std::pow(variance / speed, kEmphasis);
    for (std::size_t m = 0; m < moves; ++m) shares[m] += weight * speeds[m] / speed;
    total += weight;
  }
  for (double& share : shares) share = total > 0 ? share / total : 1.0 / static_cast<double>(moves);
  return shares;
}

// At the optimum, each move's share of the work equals its share of the gain.
void MoveMix::revise() {
  auto& moves = model_.moves;
  const auto is_learned = [](const Model::ScheduledMove& scheduled) { return scheduled.learned; };
  if (!std::all_of(moves.begin(), moves.end(), is_learned) ||
      *std::min_element(runs_.begin(), runs_.end()) < kFewestRuns) {
    restart();
    return;
  }
  constexpr int kIterations = 6;
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    const std::vector<double> shares = shares_of_gain();
    double work = 0;
    for (const auto& scheduled : moves) work += scheduled.frequency * scheduled.move->work();
    for (std::size_t m = 0; m < moves.size(); ++m) {
      const double own = moves[m].frequency * moves[m].move->work();
      const double start = initial_[m] / std::sqrt(moves[m].move->work());
      moves[m].frequency = std::clamp(moves[m].frequency * std::pow(shares[m] * work / own, 0.4),
                                      start / kLeeway, start * kLeeway);
    }
  }
  restart();
}

}  // namespace stemcrown
