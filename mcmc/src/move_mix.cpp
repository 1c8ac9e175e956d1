#include "stemcrown/mcmc/move_mix.hpp"

#include <numeric>

#include "stemcrown/core/numeric.hpp"
#include "stemcrown/mcmc/stored.hpp"

namespace stemcrown {
namespace {

// The slowest variables count the most: their times enter the objective to this power.
constexpr double kEmphasis = 3;
constexpr double kFewestRuns = 3;
// Of a longer variable, an even sample stands for the whole.
constexpr int kMostWatched = 4000;
// A move that happened to achieve nothing in one window must still be seen in the next.
constexpr double kDeepestCut = 0.3;
// The jumps of a cheap move that has few directions would add up without end, although they only go
// back and forth.
constexpr double kMostRunsOfAHelper = 4;
// Most flips of a feature are soon undone.
constexpr double kFlipsPerCrossing = 3;
// The run does not wait for rarer ones.
constexpr double kRarestFeature = 0.05;

}  // namespace

MoveMix::MoveMix(Model& model) : model_(model), flips_(model) {
  for (const auto& scheduled : model.moves) initial_.push_back(scheduled.frequency);
  for (const Variable& variable : model.state.variables()) {
    const int stride = 1 + variable.size / kMostWatched;
    for (int i = (variable.size - 1) % stride; i < variable.size; i += stride)
      watched_.push_back(variable.offset + i);
  }
  restart();
}

bool MoveMix::is_link(std::size_t i) const {
  const Variable links = model_.state.links();
  return watched_[i] >= links.offset && watched_[i] < links.offset + links.size;
}

void MoveMix::restart() {
  last_.clear();
  for (const int place : watched_) last_.push_back(model_.state.all()[place]);
  origin_ = last_;
  sum_.assign(last_.size(), 0);
  sum_of_squares_ = sum_;
  squared_jumps_.assign(model_.moves.size(), sum_);
  runs_.assign(model_.moves.size(), 0);
  rounds_ = 0;
  flips_.restart();
}

void MoveMix::observe_move(std::size_t move) {
  const auto values = model_.state.all();
  std::vector<double>& jumps = squared_jumps_[move];
  bool has_relinked = false;
  for (std::size_t i = 0; i < watched_.size(); ++i) {
    has_relinked |= is_link(i) && values[watched_[i]] != last_[i];
    jumps[i] += square(values[watched_[i]] - last_[i]);
    last_[i] = values[watched_[i]];
  }
  if (has_relinked) flips_.observe(move, rounds_);
  ++runs_[move];
}

void MoveMix::observe_round() {
  for (std::size_t i = 0; i < last_.size(); ++i) {
    const double offset = last_[i] - origin_[i];
    sum_[i] += offset;
    sum_of_squares_[i] += square(offset);
  }
  ++rounds_;
}

// The squared distance that each variable must cover for an effective sample of the columns.
std::vector<double> MoveMix::distances() const {
  std::vector<double> variances(last_.size());
  for (std::size_t i = 0; i < last_.size(); ++i) {
    if (!is_link(i)) variances[i] = sum_of_squares_[i] / rounds_ - square(sum_[i] / rounds_);
  }
  for (const auto& [variable, variance] : model_.auxiliaries) {
    const double negligible = variance(model_.state);
    const auto first = std::ranges::lower_bound(watched_, variable.offset);
    const auto end = std::ranges::lower_bound(watched_, variable.offset + variable.size);
    for (double& spread : std::span(variances).subspan(first - watched_.begin(), end - first)) {
      spread *= spread / (spread + negligible);
    }
  }
  return variances;
}

std::vector<double> MoveMix::shares_of_gain(const std::vector<double>& distances,
                                            const std::vector<FeatureFlips::Count>& flips) const {
  const std::size_t moves = runs_.size();
  std::vector<double> shares(moves);
  std::vector<double> speeds(moves);
  const auto add = [&](double distance, const auto& squared_jumps_of) {
    double speed = 0;
    for (std::size_t m = 0; m < moves; ++m) {
      speeds[m] = model_.moves[m].frequency * squared_jumps_of(m) / std::max(runs_[m], 1.0);
      speed += speeds[m];
    }
    if (!(distance > 0 && speed > 0)) return;
    const double weight = std::pow(distance / speed, kEmphasis);
    for (std::size_t m = 0; m < moves; ++m) shares[m] += weight * speeds[m] / speed;
  };
  for (std::size_t i = 0; i < last_.size(); ++i)
    add(distances[i], [&](std::size_t m) { return squared_jumps_[m][i]; });
  // A move that changes the links seems to carry far what belongs to a node that it has renamed.
  for (const FeatureFlips::Count& count : flips) {
    for (std::size_t m = 0; m < moves; ++m) {
      if (count.by_move[m] > 0) shares[m] = 0;
    }
  }
  for (const FeatureFlips::Count& count : flips) {
    const double chance = count.rounds / rounds_;
    if (std::min(chance, 1 - chance) < kRarestFeature) continue;
    add(kFlipsPerCrossing * chance * (1 - chance), [&](std::size_t m) { return count.by_move[m]; });
  }
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share = total > 0 ? share / total : 1.0 / static_cast<double>(moves);
  return shares;
}

// At the optimum, each move's share of the work equals its share of the gain.
void MoveMix::revise() {
  auto& moves = model_.moves;
  for (std::size_t m = 0; m < moves.size(); ++m) {
    if (moves[m].learned && runs_[m] < kFewestRuns) return;
  }
  constexpr int kIterations = 8;
  constexpr double kDamping = 0.3;
  const std::vector<double> to_cover = distances();
  const std::vector<FeatureFlips::Count> flips = flips_.counts(rounds_);
  double work = 0;
  for (std::size_t m = 0; m < moves.size(); ++m) work += initial_[m] * moves[m].move->work();
  std::vector<double> floors(moves.size());
  for (std::size_t m = 0; m < moves.size(); ++m) {
    floors[m] =
        std::max(kDeepestCut * moves[m].frequency,
                 std::min(1.0, moves[m].move->least_share() * work / moves[m].move->work()));
  }
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    const std::vector<double> shares = shares_of_gain(to_cover, flips);
    for (std::size_t m = 0; m < moves.size(); ++m) {
      if (!moves[m].learned) continue;
      const double whole_round = work / moves[m].move->work();
      double& frequency = moves[m].frequency;
      frequency *= std::pow(shares[m] * whole_round / frequency, kDamping);
      frequency = std::max(frequency, floors[m]);
      if (moves[m].part > 0) frequency = std::min(frequency, kMostRunsOfAHelper);
    }
  }
  follow_leader(work);
  restart();
}

void MoveMix::follow_leader(double work) {
  constexpr double kMostRunsBeside = 8;  // For each of the leader's.
  constexpr double kLeadersShare = 0.75;
  auto& moves = model_.moves;
  const auto leader = std::ranges::find_if(
      moves, [](const auto& entry) { return entry.learned && entry.move->leads(); });
  if (leader == moves.end()) return;
  const double leaders_work = leader->move->work();
  leader->frequency = std::min(1.0, kLeadersShare * work / leaders_work);
  for (auto& [move, frequency, learned, part] : moves) {
    if (learned && part > 0)
      frequency = leader->frequency *
                  std::min(kMostRunsBeside, part * move->need() * leaders_work / move->work());
  }
}

Json MoveMix::save() const {
  Json jumps = Json::array();
  for (const auto& of_move : squared_jumps_) jumps.push_back(store_numbers(of_move));
  return {{"last", store_numbers(last_)},
          {"origin", store_numbers(origin_)},
          {"sum", store_numbers(sum_)},
          {"sum_of_squares", store_numbers(sum_of_squares_)},
          {"runs", store_numbers(runs_)},
          {"squared_jumps", jumps},
          {"rounds", rounds_},
          {"flips", flips_.save()}};
}

void MoveMix::restore(const Json& saved) {
  load_numbers(saved.at("last"), last_);
  load_numbers(saved.at("origin"), origin_);
  load_numbers(saved.at("sum"), sum_);
  load_numbers(saved.at("sum_of_squares"), sum_of_squares_);
  load_numbers(saved.at("runs"), runs_);
  for (std::size_t m = 0; m < runs_.size(); ++m) {
    load_numbers(saved.at("squared_jumps").at(m), squared_jumps_[m]);
  }
  saved.at("rounds").get_to(rounds_);
  flips_.restore(saved.value("flips", Json::array()));
}

}  // namespace stemcrown
