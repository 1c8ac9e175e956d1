#include "stemcrown/mcmc/step.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "stemcrown/core/error.hpp"
#include "stemcrown/core/numeric.hpp"

namespace stemcrown {
namespace {

// The best rate for the steps of Step::jump().
constexpr double kTargetAcceptance = 0.3;

bool agrees(double found, double right) {
  return std::abs(found - right) <= 1e-6 + 1e-10 * std::abs(right);
}

}  // namespace

Step::Step(Model& model, bool verify)
    : model_(model), verify_(verify), readers_(model.state.variables().size()) {
  for (const auto& factor : model.factors) {
    if (model.uses(*factor)) entries_.push_back({factor.get()});
  }
  for (const auto& scheduled : model.moves) {
    for (const Factor* factor : scheduled.move->covered()) {
      if (model.uses(*factor)) continue;
      throw InputError(fmt::format("the move {} needs {}; remove the move, or mcmc.prior_only",
                                   scheduled.move->name(), factor->name()));
    }
  }
  std::stable_partition(entries_.begin(), entries_.end(), [](const Entry& entry) {
    return entry.factor->role() == Factor::Role::kPrior;
  });
  for (Entry& entry : entries_) {
    for (const Variable& variable : entry.factor->inputs()) readers_[variable.id].push_back(&entry);
    refresh(entry);
    if (!std::isfinite(entry.value)) {
      throw InputError(fmt::format(
          "{} is zero at a draw from the prior; check its fixed values against the data",
          entry.factor->name()));
    }
  }
}

void Step::refresh(Entry& entry) {
  entry.value = entry.factor->refresh(state());
  entry.stale = false;
  state().commit();
}

void Step::refresh(const Factor& factor) {
  for (Entry& entry : entries_) {
    if (entry.factor == &factor && entry.stale) refresh(entry);
  }
}

void Step::refresh_all() {
  for (Entry& entry : entries_) {
    entry.factor->forget();
    refresh(entry);
  }
}

bool Step::try_refresh_all() {
  return std::ranges::all_of(entries_, [&](Entry& entry) {
    refresh(entry);
    return std::isfinite(entry.value);
  });
}

void Step::uncover_all() {
  affected_by_ = -1;
  for (Entry& entry : entries_) {
    entry.covered = entry.kept = false;
    if (entry.stale) refresh(entry);
  }
}

double Step::total(Factor::Role role) {
  double sum = 0;
  for (Entry& entry : entries_) {
    if (entry.factor->role() != role) continue;
    if (entry.stale) refresh(entry);
    sum += entry.value;
  }
  return sum;
}

Step::Tally Step::run(Move& move) {
  move_ = &move;
  tally_ = {};
  affected_by_ = -1;
  covered_total_ = 0;
  for (Entry& entry : entries_) {
    entry.covered = std::ranges::count(move.covered(), entry.factor) > 0;
    entry.kept = std::ranges::count(move.kept(), entry.factor) > 0;
    if (entry.stale && !entry.covered && (!entry.kept || verify_)) refresh(entry);
    if (verify_ && entry.covered) covered_total_ += entry.factor->log_density(state());
  }
  move.run(*this);
  if (!state().changes().empty() || in_block_) {
    throw std::logic_error(fmt::format("the move {} left a proposal undecided", move.name()));
  }
  if (tally_.acceptances > 0) {
    for (Entry& entry : entries_) entry.stale |= entry.covered || entry.kept;
  }
  return tally_;
}

void Step::list_affected() {
  const auto changes = state().changes();
  const auto is_listed = [&](const State::Change& c) { return c.variable == affected_by_; };
  if (!changes.empty() && std::all_of(changes.begin(), changes.end(), is_listed)) return;
  affected_.clear();
  int variables = 0;
  int last = -1;
  for (const State::Change& change : changes) {
    if (change.variable == last) continue;
    last = change.variable;
    ++variables;
    for (Entry* entry : readers_[last]) {
      if (!entry->covered && !entry->kept && !std::exchange(entry->listed, true))
        affected_.push_back(entry);
    }
  }
  for (Entry* entry : affected_) entry->listed = false;
  if (!std::is_sorted(affected_.begin(), affected_.end())) {
    std::sort(affected_.begin(), affected_.end());
  }
  affected_by_ = variables == 1 ? last : -1;
}

double Step::evaluate(std::span<Entry* const> entries) {
  double sum = 0;
  for (Entry* entry : entries) {
    if (const std::optional<double> change = entry->factor->update(state())) {
      entry->proposed = entry->value + *change;
      sum += *change;
    } else {
      entry->proposed = entry->factor->refresh(state());
      sum += entry->proposed - entry->value;
    }
    if (!(sum > -kInfinity)) break;
  }
  return sum;
}

double Step::evaluate_affected() {
  list_affected();
  return evaluate(affected_);
}

std::optional<double> Step::screen(double guess) {
  constexpr double kMargin = 2;  // By which a guess may well be too low.
  const double forth = std::min(0.0, kMargin + guess);
  if (!(guess > -kInfinity) || (forth < 0 && -forth > draw_exponential(rng()))) return std::nullopt;
  return std::min(0.0, kMargin - guess) - forth;
}

bool Step::decide_in_stages(double log_hastings, double guess) {
  list_affected();
  const auto first = std::ranges::find(affected_, Factor::Role::kLikelihood,
                                       [](const Entry* entry) { return entry->factor->role(); });
  if (first == affected_.end() || !(log_hastings > -kInfinity)) return decide(log_hastings);
  const double known = log_hastings + evaluate({affected_.begin(), first});
  const std::optional<double> screened = screen(known + guess);
  return screened ? settle(known + *screened + evaluate({first, affected_.end()}), 0) : reject();
}

bool Step::accept_or_reject(double log_ratio, std::optional<double> covered_change) {
  return settle(log_ratio > -kInfinity ? log_ratio + evaluate_affected() : log_ratio,
                covered_change);
}

bool Step::settle(double log_ratio, std::optional<double> covered_change) {
  if (verify_ && !(log_ratio < kInfinity)) {
    throw VerificationError(
        fmt::format("the move {} gave a log acceptance ratio of {}", move_->name(), log_ratio));
  }
  // Overflow at an absurd proposal must not be accepted, or the chain could never leave it.
  if (!(log_ratio < kInfinity && (log_ratio >= 0 || -log_ratio < draw_exponential(rng())))) {
    return reject();
  }
  for (Entry* entry : affected_) entry->value = entry->proposed;
  state().commit();
  ++tally_.proposals;
  ++tally_.acceptances;
  block_claim_ += covered_change.value_or(0);
  if (verify_ && !in_block_) verify(covered_change);
  return true;
}

double Step::probe(double log_hastings) {
  const double log_ratio =
      log_hastings > -kInfinity ? log_hastings + evaluate_affected() : -kInfinity;
  state().rollback();
  return log_ratio < kInfinity ? log_ratio : -kInfinity;
}

bool Step::reject() {
  state().rollback();
  ++tally_.proposals;
  return false;
}

void Step::begin_block() {
  in_block_ = true;
  block_claim_ = 0;
  before_block_ = tally_;
  block_start_.assign(state().all().begin(), state().all().end());
}

bool Step::end_block(double covered_change) {
  in_block_ = false;
  if (block_claim_ - covered_change < draw_exponential(rng())) {
    if (verify_) verify(covered_change);
    return true;
  }
  state().restore(block_start_);
  tally_.acceptances = before_block_.acceptances;
  for (Entry& entry : entries_) {
    if (!entry.covered && !entry.kept) refresh(entry);
  }
  return false;
}

void Step::adapt(Tuner& tuner, bool accepted) {
  // No quantity that we move needs a step of more than e^10, and on a flat density the scale
  // would grow without end.
  constexpr double kLargestScale = 10;
  const double outcome = accepted ? 1 : 0;
  tuner.count += 1;
  tuner.acceptance += (outcome - tuner.acceptance) / (tuner.count + 1);
  if (std::exchange(tuner.last_accepted, accepted) != accepted) tuner.reversals += 1;
  const double gain = 3 / (tuner.reversals + 2);
  tuner.scale =
      std::min(kLargestScale, tuner.scale * std::exp(gain * (outcome - kTargetAcceptance)));
}

void Step::learn(Tuner& tuner, double chance, double target) const {
  if (!warming_up_) return;
  tuner.count += 1;
  tuner.acceptance += (chance - tuner.acceptance) / (tuner.count + 1);
  const bool is_above = chance > target;
  if (std::exchange(tuner.last_accepted, is_above) != is_above) tuner.reversals += 1;
  tuner.scale *= std::exp(6 / (tuner.reversals + 8) * (chance - target));
}

void Step::verify(std::optional<double> covered_change) {
  double covered_total = 0;
  std::vector<std::string> covered_names;
  for (const Entry& entry : entries_) {
    const double right = entry.factor->log_density(state());
    if (entry.covered) {
      covered_total += right;
      covered_names.push_back(entry.factor->name());
    } else if (!agrees(entry.value, right)) {
      throw VerificationError(
          fmt::format("after the move {}, {} is held as {} but recomputes to {}", move_->name(),
                      entry.factor->name(), entry.value, right));
    }
  }
  const double claim = covered_change.value_or(covered_total - covered_total_);
  if (!agrees(covered_total_ + claim, covered_total)) {
    throw VerificationError(fmt::format(
        "the move {} claims a change of {} in {}, but it recomputes to {}", move_->name(), claim,
        short_list(covered_names), covered_total - covered_total_));
  }
  covered_total_ = covered_total;
}

}  // namespace stemcrown
