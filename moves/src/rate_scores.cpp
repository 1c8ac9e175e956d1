#include "rate_scores.hpp"

#include "stemcrown/core/log_product.hpp"
#include "stemcrown/core/root_branch.hpp"

namespace stemcrown::moves {

// The root's two branches have one length, so its left rate is drawn as a ratio to its right one.
template <typename Visit>
std::vector<double> RateScores::walk(const State& state, int group, const Visit& visit) const {
  const Tree& tree = clock_.tree();
  const auto [left, right] = tree.children(tree.root());
  std::vector<RelaxedClock::RateStep> steps(tree.root());
  std::vector<BranchEvidence> below(tree.root());  // On each log rate, from its subtree.
  const auto add_own = [&](int v, double duration) {
    const BranchEvidence direct = evidence_at(evidence_, tree, group, v);
    below[v].precision += direct.precision;
    below[v].slope += direct.slope - direct.precision * std::log(duration);
  };
  const std::span<const int> branches = tree.postorder().first(tree.root());
  for (const int v : branches) {
    const RelaxedClock::RateStep& step = steps[v] = clock_.rate_step(state, group, v);
    if (tree.parent(v) == tree.root()) continue;
    add_own(v, clock_.duration(state, v));
    if (!step.inherits) continue;
    const double damping = 1 / (1 + below[v].precision * step.variance);
    below[tree.parent(v)].precision += damping * below[v].precision;
    below[tree.parent(v)].slope += damping * (below[v].slope - below[v].precision * step.mean);
  }
  const auto sighted = [&](int v, double mean, const BranchEvidence& evidence) {
    const double variance = steps[v].variance / (1 + evidence.precision * steps[v].variance);
    return std::array{mean + variance * (evidence.slope - evidence.precision * mean), variance};
  };
  const auto [left_mean, left_variance] = sighted(left, steps[left].mean, below[left]);
  const auto [right_mean, right_variance] = sighted(right, steps[right].mean, below[right]);
  const double split =
      visit(left, left_mean - right_mean, std::sqrt(left_variance + right_variance));
  add_own(right, std::exp(split) * clock_.duration(state, left) + clock_.duration(state, right));
  below[right].precision += 1 / left_variance;
  below[right].slope += (left_mean - split) / left_variance;
  std::vector<double> log_rates(tree.node_count());
  const auto descend = [&](int v, double above) {
    const auto [mean, variance] = sighted(v, above + steps[v].mean, below[v]);
    log_rates[v] = visit(v, mean, std::sqrt(variance));
  };
  descend(right, 0);
  log_rates[left] = log_rates[right] + split;
  for (const int v : std::views::reverse(branches)) {
    if (v != left && v != right) descend(v, steps[v].inherits ? log_rates[tree.parent(v)] : 0);
  }
  return log_rates;
}

template <typename Visit>
std::vector<double> RateScores::walk_nodes(const State& state, int group,
                                           const Visit& visit) const {
  const Tree& tree = clock_.tree();
  std::vector<BrownianTree::Sighting> sightings(tree.root(), {0, kInfinity});
  for (int v = 0; v < tree.root(); ++v) {
    const auto [precision, slope] = evidence_at(evidence_, tree, group, v);
    if (precision == 0) continue;
    // The root's two branches each get half of what is known of both.
    const int twin = branch_twin(tree, v);
    const double duration =
        clock_.duration(state, v) + (twin == v ? 0 : clock_.duration(state, twin));
    sightings[v] = {slope / precision - std::log(duration), (twin == v ? 1 : 2) / precision};
  }
  BrownianTree nodes(*mixed_);
  nodes.integrate(state, group, sightings);
  return nodes.descend(visit);
}

int RateScores::size() const {
  return clock_.tree().root() + (mixed_ == nullptr ? 0 : clock_.tree().tip_count() - 2);
}

double RateScores::get(const State& state, int group, std::vector<double>& scores) const {
  LogProduct jacobian;
  const auto read_from = [&](std::span<const double> values) {
    return [&, values](int v, double mean, double sd) {
      scores.push_back((values[v] - mean) / sd);
      jacobian.multiply(sd);
      return values[v];
    };
  };
  if (mixed_ != nullptr) walk_nodes(state, group, read_from(mixed_->node_rates(state, group)));
  const auto [left, right] = clock_.tree().children(clock_.tree().root());
  std::vector<double> log_rates = clock_.log_rates(state, group);
  log_rates[left] -= log_rates[right];
  walk(state, group, read_from(log_rates));
  return jacobian.log();
}

double RateScores::set(State& state, int group, std::span<const double> scores) const {
  LogProduct jacobian;
  auto score = scores.begin();
  const auto write = [&](int, double mean, double sd) {
    jacobian.multiply(sd);
    return mean + sd * *score++;
  };
  if (mixed_ != nullptr) mixed_->set_node_rates(state, group, walk_nodes(state, group, write));
  const std::vector<double> log_rates = walk(state, group, write);
  clock_.set_log_rates(state, group, log_rates);
  // Under an absurd variance, the ratio of two rates may not fit in a number.
  const auto is_absurd = [](double log_rate) { return !(std::abs(log_rate) < 300); };
  return std::ranges::any_of(log_rates, is_absurd) ? -kInfinity : jacobian.log();
}

}  // namespace stemcrown::moves
