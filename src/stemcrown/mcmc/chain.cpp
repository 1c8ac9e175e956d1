#include "stemcrown/mcmc/chain.hpp"

#include <chrono>

namespace stemcrown {

Chain::Chain(std::unique_ptr<Model> model, bool verify)
    : model_(std::move(model)),
      step_(*model_, verify),
      mix_(std::make_unique<MoveMix>(*model_)),
      credit_(model_->moves.size(), 0.5),
      records_(model_->moves.size()),
      runs_(model_->moves.size()) {}

void Chain::run_round() {
  for (std::size_t m = 0; m < credit_.size(); ++m) {
    for (credit_[m] += model_->moves[m].frequency; credit_[m] >= 1; credit_[m] -= 1) {
      run_move(m);
      if (mix_) mix_->observe_move(m);
    }
  }
  if (mix_) mix_->observe_round();
}

void Chain::run_move(std::size_t index) {
  // The clock costs as much as a quick move, so those are timed only now and then.
  constexpr double kQuickWork = 1e4;
  constexpr int kQuickInterval = 17;
  Move& move = *model_->moves[index].move;
  const int interval = move.work() < kQuickWork ? kQuickInterval : 1;
  const bool timed = ++runs_[index] % interval == 0;
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = timed ? Clock::now() : Clock::time_point();
  const Step::Tally tally = step_.run(move);
  MoveRecord& record = records_[index];
  if (timed)
    record.seconds += interval * std::chrono::duration<double>(Clock::now() - start).count();
  record.proposals += tally.proposals;
  record.acceptances += tally.acceptances;
}

void Chain::end_window() {
  mix_->revise();
  for (auto& scheduled : model_->moves) {
    for (Tuner& tuner : scheduled.move->tuners()) {
      tuner.count /= 3;
      tuner.reversals /= 2;
    }
  }
}

void Chain::end_warm_up() {
  mix_.reset();
  step_.end_warm_up();
  step_.refresh_all();
  records_.assign(records_.size(), {});
}

double Chain::round_work() const {
  double work = 0;
  for (const auto& scheduled : model_->moves) work += scheduled.frequency * scheduled.move->work();
  return work;
}

std::vector<MoveRecord> Chain::records() const {
  std::vector<MoveRecord> result = records_;
  for (std::size_t m = 0; m < result.size(); ++m) {
    result[m].name = model_->moves[m].move->name();
    result[m].frequency = model_->moves[m].frequency;
  }
  return result;
}

}  // namespace stemcrown
