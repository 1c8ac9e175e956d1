#include "stemcrown/mcmc/chain.hpp"

#include <chrono>
#include <map>
#include <sstream>

#include "stemcrown/mcmc/stored.hpp"

namespace stemcrown {
namespace {

std::vector<double> flatten_tuners(const std::vector<Tuner>& tuners) {
  std::vector<double> numbers;
  for (const Tuner& t : tuners) {
    numbers.insert(numbers.end(),
                   {t.scale, t.acceptance, t.count, t.reversals, t.last_accepted ? 1.0 : 0.0});
  }
  return numbers;
}

std::vector<Tuner> load_tuners(const Json& move) {
  const std::vector<double> numbers = load_numbers(move.at("tuners"));
  std::vector<Tuner> tuners(numbers.size() / 5);
  for (const double* at = numbers.data(); Tuner & tuner : tuners) {
    tuner = {at[0], at[1], at[2], at[3], at[4] != 0};
    at += 5;
  }
  return tuners;
}

// The entries of a list by name. Of several with one name, each is given once, in their order.
class ByName {
 public:
  explicit ByName(const Json& list) {
    for (const Json& entry : list) entries_.emplace(entry.at("name").get<std::string>(), &entry);
  }

  const Json* take(const std::string& name) {
    const auto first = entries_.lower_bound(name);
    return first == entries_.end() || first->first != name ? nullptr
                                                           : entries_.extract(first).mapped();
  }
  bool all_taken() const { return entries_.empty(); }

 private:
  std::multimap<std::string, const Json*> entries_;
};

}  // namespace

Chain::Chain(std::unique_ptr<Model> model, bool verify)
    : model_(std::move(model)),
      step_(*model_, verify),
      mix_(std::make_unique<MoveMix>(*model_)),
      credit_(model_->moves.size(), 0.5),
      counts_(model_->moves.size()) {
  for (const auto& scheduled : model_->moves) {
    if (auto* found = dynamic_cast<PeakCrossing*>(scheduled.move.get())) crossing_ = found;
    if (auto* found = dynamic_cast<Tempering*>(scheduled.move.get())) tempering_ = found;
  }
}

void Chain::run_round() {
  do {
    for (std::size_t m = 0; m < credit_.size(); ++m) credit_[m] += model_->moves[m].frequency;
    // Moves that run several times take turns: a draw that is repeated at once gains nothing.
    while (std::ranges::any_of(credit_, [](double credit) { return credit >= 1; })) {
      for (std::size_t m = 0; m < credit_.size(); ++m) {
        if (credit_[m] < 1) continue;
        credit_[m] -= 1;
        run_move(m);
        if (mix_) mix_->observe_move(m);
      }
    }
    if (mix_) mix_->observe_round();
  } while (tempering_ != nullptr && tempering_->is_away(state()));
}

void Chain::run_aside() {
  for (std::size_t m = 0; m < credit_.size(); ++m) {
    const Move* move = model_->moves[m].move.get();
    if (move == crossing_ || move == tempering_) continue;
    for (credit_[m] += model_->moves[m].frequency; credit_[m] >= 1; credit_[m] -= 1) run_move(m);
  }
}

void Chain::loosen_tuning() {
  constexpr double kFewReversals = 4;
  restore_tuning();
  for (const auto& scheduled : model_->moves) {
    tuning_.emplace_back(scheduled.move->tuners(), scheduled.move->memory());
    for (Tuner& tuner : scheduled.move->tuners())
      tuner.reversals = std::min(tuner.reversals, kFewReversals);
  }
}

void Chain::restore_tuning() {
  for (std::size_t m = 0; m < tuning_.size(); ++m)
    std::tie(model_->moves[m].move->tuners(), model_->moves[m].move->memory()) =
        std::move(tuning_[m]);
  tuning_.clear();
}

void Chain::jump_to(std::span<const double> variables) {
  restore_tuning();
  model_->state.restore(variables);
  recompute();
  mix_->restart();
}

bool Chain::try_start(std::span<const double> variables,
                      const std::function<bool(State&, Rng&)>& write) {
  model_->state.restore(variables);
  return write(model_->state, model_->rng) && step_.try_refresh_all();
}

double Chain::schedule_crossing(double share) {
  constexpr double kMostRuns = 2;
  const auto scheduled = std::ranges::find(model_->moves, crossing_,
                                           [](const auto& entry) { return entry.move.get(); });
  if (scheduled->frequency == 0)
    scheduled->frequency = std::min(kMostRuns, share * round_work() / crossing_->work());
  return scheduled->frequency;
}

void Chain::rehearse_crossing(std::span<double> chances) {
  step_.uncover_all();
  crossing_->rehearse(step_, chances);
}

void Chain::run_move(std::size_t index) {
  // The clock costs as much as a quick move, so those are timed only now and then.
  constexpr double kQuickWork = 1e4;
  constexpr int kQuickInterval = 17;
  Move& move = *model_->moves[index].move;
  Count& count = counts_[index];
  const bool timed = ++count.runs % kQuickInterval == 1 || move.work() > kQuickWork;
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = timed ? Clock::now() : Clock::time_point();
  const Step::Tally tally = step_.run(move);
  if (timed) {
    count.timed_seconds += std::chrono::duration<double>(Clock::now() - start).count();
    ++count.timed_runs;
  }
  count.tally.proposals += tally.proposals;
  count.tally.acceptances += tally.acceptances;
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
  counts_.assign(counts_.size(), {});
}

double Chain::round_work() const {
  double work = 0;
  for (const auto& scheduled : model_->moves) work += scheduled.frequency * scheduled.move->work();
  return tempering_ == nullptr ? work : work * tempering_->passes();
}

std::vector<MoveRecord> Chain::records() const {
  std::vector<MoveRecord> result;
  for (std::size_t m = 0; m < counts_.size(); ++m) {
    const Count& count = counts_[m];
    result.push_back({model_->moves[m].move->name(), model_->moves[m].frequency,
                      count.tally.proposals, count.tally.acceptances,
                      count.runs * count.timed_seconds / std::max(1.0, count.timed_runs)});
  }
  return result;
}

Json Chain::save() const {
  std::ostringstream rng;
  rng << model_->rng;
  Json moves = Json::array();
  for (std::size_t m = 0; m < counts_.size(); ++m) {
    Move& move = *model_->moves[m].move;
    moves.push_back({{"name", move.name()},
                     {"frequency", model_->moves[m].frequency},
                     {"credit", credit_[m]},
                     {"tuners", store_numbers(flatten_tuners(move.tuners()))},
                     {"memory", store_numbers(move.memory())},
                     {"runs", counts_[m].runs},
                     {"proposals", counts_[m].tally.proposals},
                     {"acceptances", counts_[m].tally.acceptances}});
  }
  Json variables = Json::array();
  for (const Variable& variable : state().variables()) {
    variables.push_back(
        {{"name", state().name(variable)}, {"values", store_numbers(state().all(variable))}});
  }
  return {{"rng", rng.str()},
          {"variables", variables},
          {"moves", moves},
          {"mix", mix_ ? mix_->save() : nullptr}};
}

bool Chain::matches(const Json& saved) const {
  const auto same_variable = [&](const Json& stored, Variable variable) {
    return stored.at("name") == state().name(variable);
  };
  const auto same_move = [](const Json& stored, const Model::ScheduledMove& scheduled) {
    return stored.at("name") == scheduled.move->name() &&
           load_tuners(stored).size() == scheduled.move->tuners().size();
  };
  return std::ranges::equal(saved.at("variables"), state().variables(), same_variable) &&
         std::ranges::equal(saved.at("moves"), model_->moves, same_move);
}

void Chain::restore_state(const Json& saved) {
  std::istringstream(saved.at("rng").get<std::string>() + " ") >> model_->rng;
  std::vector<double> values(state().all().begin(), state().all().end());
  ByName stored(saved.at("variables"));
  for (const Variable& variable : state().variables()) {
    const Json* entry = stored.take(state().name(variable));
    if (entry == nullptr) continue;
    const std::vector<double> numbers = load_numbers(entry->at("values"));
    expect_same_model(std::ssize(numbers) == variable.size);
    std::ranges::copy(numbers, values.begin() + variable.offset);
  }
  expect_same_model(stored.all_taken());
  model_->state.restore(values);
  recompute();
}

void Chain::take_over(const Json& saved) {
  restore_state(saved);
  // The saved stream may already have made samples that are kept.
  model_->rng = make_rng(model_->rng());
  ByName stored(saved.at("moves"));
  for (auto& scheduled : model_->moves) {
    const Json* entry = stored.take(scheduled.move->name());
    const std::vector<Tuner> earlier =
        entry == nullptr ? std::vector<Tuner>() : load_tuners(*entry);
    std::vector<Tuner>& tuners = scheduled.move->tuners();
    if (earlier.size() != tuners.size()) continue;
    for (std::size_t i = 0; i < tuners.size(); ++i) tuners[i].scale = earlier[i].scale;
  }
  mix_ = std::make_unique<MoveMix>(*model_);
}

void Chain::restore(const Json& saved) {
  restore_state(saved);
  if (saved.at("mix").is_null()) {
    end_warm_up();
  } else {
    mix_->restore(saved.at("mix"));
  }
  for (std::size_t m = 0; m < counts_.size(); ++m) {
    const Json& stored = saved.at("moves")[m];
    Move& move = *model_->moves[m].move;
    stored.at("frequency").get_to(model_->moves[m].frequency);
    stored.at("credit").get_to(credit_[m]);
    move.tuners() = load_tuners(stored);
    move.memory() = load_numbers(stored.at("memory"));
    stored.at("runs").get_to(counts_[m].runs);
    stored.at("proposals").get_to(counts_[m].tally.proposals);
    stored.at("acceptances").get_to(counts_[m].tally.acceptances);
  }
}

}  // namespace stemcrown
