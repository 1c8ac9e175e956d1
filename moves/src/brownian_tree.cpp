#include "brownian_tree.hpp"

#include "stemcrown/core/log_product.hpp"

namespace stemcrown::moves {

BrownianTree::Fit BrownianTree::integrate(const State& state, int group,
                                          std::span<const Sighting> sightings) {
  const Tree& tree = clock_.tree();
  const auto [noise, brownian] = *clock_.variances(state, group);
  const double centre = std::log(clock_.rate().get(state, group)) - noise / 2;
  for (Node& node : nodes_) node.slope = node.precision = 0;
  double squares = 0;
  LogProduct scales;
  for (const int v : tree.postorder().first(tree.root())) {
    Node& node = nodes_[v];
    Node& parent = nodes_[tree.parent(v)];
    // The sighting is half a branch of motion away from the parent, plus both kinds of noise.
    const double half = brownian * clock_.duration(state, v) / 2;
    const double spread = noise + half + sightings[v].variance;
    const double weight = 1 / spread;
    const double seen = sightings[v].log_rate - centre + half / 2;
    node.follows = 1 - half * weight;
    node.offset = half * weight * seen - half;
    node.variance = half * (1 + node.follows);
    const double stiffness = 1 + node.precision * node.variance;
    const double precision = node.precision / stiffness;
    const double slope = node.slope / stiffness;
    parent.precision += weight + precision * square(node.follows);
    parent.slope += weight * seen + (slope - precision * node.offset) * node.follows;
    squares += weight * square(seen) - node.slope * slope * node.variance +
               node.offset * (precision * node.offset - 2 * slope);
    if (weight > 0) scales.multiply(spread * stiffness);
  }
  return {-(squares + scales.log()) / 2, nodes_.back().slope, nodes_.back().precision};
}

void IntegratedRates::read(const State& state) {
  for (int g = 0; g < clock_.group_count(); ++g) {
    sightings_[g].resize(clock_.tree().node_count());
    for (int v = 0; v < clock_.tree().root(); ++v)
      sightings_[g][v] = {clock_.log_rate(state, g, v), 0};
  }
}

double IntegratedRates::log_density(const State& state) {
  double sum = 0;
  for (int g = 0; g < clock_.group_count(); ++g) sum += fit(state, g).constant;
  return sum;
}

void IntegratedRates::redraw(State& state, Rng& rng) {
  for (int g = 0; g < clock_.group_count(); ++g) {
    fit(state, g);
    clock_.set_node_rates(state, g, nodes_.descend([&](int, double mean, double sd) {
      return mean + sd * draw_normal(rng);
    }));
  }
}

}  // namespace stemcrown::moves
