#include "dating_coordinates.hpp"

namespace stemcrown::moves {
namespace {

// Of a number between two ends, of which the upper may be infinite.
double log_odds(double x, double low, double high) {
  return std::log(high == kInfinity ? x - low : (x - low) / (high - x));
}

double from_log_odds(double odds, double low, double high) {
  return low + (high == kInfinity ? std::exp(odds) : (high - low) / (1 + std::exp(-odds)));
}

double log_slope(double x, double low, double high) {
  return std::log(high == kInfinity ? x - low : (x - low) * (high - x) / (high - low));
}

// Ready to descend through the nodes' rates, given those of the branches.
BrownianTree given_branch_rates(const MixedClock& clock, const State& state, int group) {
  std::vector<BrownianTree::Sighting> sightings;
  for (const double log_rate : clock.log_rates(state, group)) sightings.push_back({log_rate, 0});
  BrownianTree nodes(clock);
  nodes.integrate(state, group, sightings);
  return nodes;
}

}  // namespace

DatingCoordinates::DatingCoordinates(const Model& model)
    : dating_(model),
      dated_(dating_.prior->time_tree()),
      mixed_(model.find<MixedClock>()),
      is_loose_(dating_.free_topology() != nullptr || dating_.has_fossils()),
      is_anchor_(dating_.tree().node_count()) {
  const TreePrior& prior = *dating_.prior;
  const Tree& tree = dating_.tree();
  for (const Calibration& calibration : prior.written().calibrations())
    is_anchor_[calibration.node] = true;
  is_anchor_[tree.root()] = true;
  for (int v = tree.root(); v >= tree.tip_count(); --v) {
    if (dated_.is_tied(v) || dated_.is_fixed(v)) is_anchor_[v] = true;
    if (is_anchor_[v] && dated_.has_own_age(v)) anchors_.push_back(v);
  }
  std::vector<const Parameter*> per_time = prior.free_rates_per_time();
  if (dating_.clock != nullptr) per_time.push_back(&dating_.clock->rate());
  for (const Parameter* parameter : model.find_all<Parameter>()) {
    for (int i = 0; i < parameter->size() && parameter->spec().is_free(); ++i) {
      scalars_.push_back({parameter->part(i), parameter->spec().upper,
                          std::ranges::count(per_time, parameter) > 0});
    }
  }
}

double DatingCoordinates::get_rate_scores(const State& state, std::vector<double>& scores) const {
  double log_jacobian = 0;
  for (int g = 0; g < dating_.group_count(); ++g) {
    if (!is_loose_) {
      log_jacobian += RateScores(*dating_.relaxed, evidence_).get(state, g, scores);
    } else if (mixed_ != nullptr) {
      const std::span<const double> log_rates = mixed_->node_rates(state, g);
      given_branch_rates(*mixed_, state, g).descend([&](int v, double mean, double sd) {
        scores.push_back((log_rates[v] - mean) / sd);
        log_jacobian += std::log(sd);
        return log_rates[v];
      });
    }
  }
  return log_jacobian;
}

double DatingCoordinates::log_depth(const State& state) const {
  const Tree& tree = dating_.tree();
  double sum = 0;
  for (const double age : state.all(dating_.prior->ages()).subspan(tree.tip_count()))
    sum += std::log(age);
  return sum / (tree.tip_count() - 1);
}

std::vector<DatingCoordinates::Follower> DatingCoordinates::followers(const State& state) const {
  const Tree& tree = dating_.tree();
  const std::span<const double> ages = state.all(dated_.ages());
  std::vector<double> floors(ages.begin(), ages.end());
  std::vector<Follower> found;
  for (const int v : tree.internal_nodes()) {
    if (is_anchor_[v] || dated_.ancestor_at(state, v) != kNoNode) continue;
    floors[v] = std::max(floors[tree.left(v)], floors[tree.right(v)]);
    found.push_back({v, floors[v]});
  }
  std::ranges::reverse(found);
  return found;
}

std::vector<double> DatingCoordinates::get_all(const State& state) const {
  const std::span<const double> ages = state.all(dated_.ages());
  std::vector<double> x;
  x.reserve(state.all().size());
  for (const int v : anchors_) x.push_back(std::log(ages[v]));
  const double depth = log_depth(state);
  for (const auto& [variable, upper, per_time] : scalars_)
    x.push_back(log_odds(state.get(variable), 0, upper) + (per_time ? depth : 0));
  for (const auto [v, floor] : followers(state))
    x.push_back(log_odds(ages[v], floor, ages[dating_.tree().parent(v)]));
  get_rate_scores(state, x);
  return x;
}

std::vector<double> DatingCoordinates::get(const State& state) const {
  std::vector<double> x = get_all(state);
  if (is_loose_) x.resize(anchors_.size() + scalars_.size());
  return x;
}

void DatingCoordinates::set(State& state, std::span<const double> coordinates) const {
  std::vector<double> all = is_loose_ ? get_all(state) : std::vector<double>(coordinates.size());
  std::ranges::copy(coordinates, all.begin());
  const double* x = all.data();
  for (const int v : anchors_) dated_.set_age(state, v, std::exp(*x++));
  const double* of_scalar = std::exchange(x, x + scalars_.size());
  for (const auto [v, floor] : followers(state)) {
    const double high = dated_.age(state, dating_.tree().parent(v));
    state.set(dated_.ages(), v, from_log_odds(*x++, floor, high));
  }
  const double depth = log_depth(state);
  for (const auto& [variable, upper, per_time] : scalars_)
    state.set(variable, from_log_odds(*of_scalar++ - (per_time ? depth : 0), 0, upper));
  for (int g = 0; g < dating_.group_count(); ++g) {
    if (!is_loose_) {
      const RateScores scores(*dating_.relaxed, evidence_);
      scores.set(state, g, std::span(std::exchange(x, x + scores.size()), scores.size()));
    } else if (mixed_ != nullptr) {
      const auto write = [&](int, double mean, double sd) { return mean + sd * *x++; };
      mixed_->set_node_rates(state, g, given_branch_rates(*mixed_, state, g).descend(write));
    }
  }
}

// Anchors, then the other nodes from the root down, then the rest: each depends only on those
// before it, so the determinant is the product of their own slopes.
double DatingCoordinates::log_jacobian(const State& state) const {
  const std::span<const double> ages = state.all(dated_.ages());
  double sum = 0;
  for (const int v : anchors_) {
    if (dated_.ancestor_at(state, v) != kNoNode) return std::nan("");
    sum += std::log(ages[v]);
  }
  for (const auto [v, floor] : followers(state))
    sum += log_slope(ages[v], floor, ages[dating_.tree().parent(v)]);
  for (const Scalar& scalar : scalars_)
    sum += log_slope(state.get(scalar.variable), 0, scalar.upper);
  std::vector<double> scores;
  return sum + get_rate_scores(state, scores);
}

}  // namespace stemcrown::moves
