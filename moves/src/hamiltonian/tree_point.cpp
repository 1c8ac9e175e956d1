#include "hamiltonian/tree_point.hpp"

#include "normaliser_table.hpp"

namespace stemcrown::moves {
namespace {

bool has_free_pace(const TreePrior& prior, const State& state) {
  // The normaliser is then needed once for each path, which repays that only on a large tree.
  constexpr double kWorkPerTip = 2000;
  const bool is_conditioned = prior.spec().construction == Construction::kConditioned;
  if (prior.free_rates_per_time().empty() ||
      prior.diversification(state).uncalibrated() != nullptr ||
      (is_conditioned && (!NormaliserTable::serves(prior) ||
                          prior.exact_work() > kWorkPerTip * prior.tree().tip_count())))
    return false;
  const RateModel& model = prior.spec().rates;
  std::vector<double> values = model.medians();
  const auto fast = model.make(values);
  for (const int i : model.free_entries()) values[i] /= model.entries[i].per_time ? 2 : 1;
  const auto slow = model.make(values);
  const double age = prior.calibrated().time_scale();
  return fast->breaks().empty() && fast->oldest() == kInfinity &&
         std::abs(slow->log_density(age) + std::log(2) - fast->log_density(age / 2)) < 1e-9;
}

}  // namespace

Movables::Movables(const DatingModel& dating, const State& state)
    : groups(dating.group_count()),
      mean_rate(dating.clock->rate().spec().is_free()),
      node_rates(dating.relaxed->variances(state, 0)->brownian > 0),
      pace(has_free_pace(*dating.prior, state)),
      rates(groups + (pace ? 1 : 0)) {}

TreePoint::TreePoint(const Tree& tree, const Movables& movables, std::span<double> numbers)
    : rates(movables.rates) {
  const auto take = [&](int count) {
    return std::exchange(numbers, numbers.subspan(count)).first(count);
  };
  log_age = take(tree.node_count());
  log_duration = take(tree.node_count());
  gap = take(tree.node_count());
  log_rates = take(tree.node_count() * rates);
  noise = take(movables.groups);
  brownian = take(movables.groups);
}

std::vector<double> find_floors(const CalibratedTree& calibrated) {
  const Tree& tree = calibrated.tree();
  std::vector<double> floors(tree.node_count());
  for (const auto& node : calibrated.skeleton()) {
    floors[node.node] = node.is_fixed()
                            ? node.lower
                            : std::max(floors[tree.left(node.node)], floors[tree.right(node.node)]);
  }
  return floors;
}

}  // namespace stemcrown::moves
