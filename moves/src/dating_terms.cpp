#include "dating_terms.hpp"

namespace stemcrown::moves {
namespace {

// Without Brownian motion, the laws of a branch add up to one.
void merge_laws(std::span<BranchLaw> laws) {
  double precision = 0;
  double log_duration = 0;
  for (const BranchLaw& law : laws) {
    precision += 1 / law.noise;
    log_duration += (law.log_length - law.above + law.noise / 2) / law.noise;
  }
  laws[0] = BranchLaw::of_log_duration(log_duration / precision, 1 / precision);
}

}  // namespace

DatingTerms::DatingTerms(const DatingModel& dating)
    : dating_(dating), prior_(dating), clock_(*dating.relaxed), groups_(dating.group_count()) {
  for (const PartitionLikelihood* partition : dating.partitions)
    groups_[clock_.group_of(partition->index())].counted.push_back(partition);
  const auto is_counted = [](const auto* partition) { return !partition->counts().events.empty(); };
  for (Group& group : groups_) {
    if (!std::ranges::all_of(group.counted, is_counted)) group.counted.clear();
    group.node_rates.resize(dating.tree().node_count());
  }
  laws_.resize(groups_.size() * dating.tree().root());
}

std::vector<const Factor*> DatingTerms::factors() const {
  std::vector<const Factor*> found = prior_.factors();
  found.insert(found.end(), {&clock_, &clock_.rate()});
  for (const Group& group : groups_)
    found.insert(found.end(), group.counted.begin(), group.counted.end());
  return found;
}

double DatingTerms::work() const {
  double per_tip = prior_.work_per_tip() + 8 * clock_.work_per_branch();
  for (const Group& group : groups_) per_tip += group.counted.empty() ? 30 : 300;
  return per_tip * dating_.tree().tip_count();
}

// Those in the subtree, and the one above it.
template <typename Visit>
void DatingTerms::each_branch(const Visit& visit) const {
  const Tree& tree = dating_.tree();
  for (const int v : tree.tips(top_)) visit(v);
  for (const int v : tree.internal_nodes(top_)) {
    if (v != tree.root()) visit(v);
  }
}

// The root's Brownian rate is the clock's mean rate.
double DatingTerms::tilt_of(int v) const {
  return v == dating_.tree().root() && !clock_.rate().spec().is_free() ? 0 : tilt_;
}

void DatingTerms::read(const State& state, int top, double tilt, Rng& rng) {
  const bool is_brownian = clock_.variances(state, 0)->brownian > 0;
  top_ = top;
  tilt_ = is_brownian ? tilt : 0;
  prior_.read(state, rng);
  mean_rates_ = clock_.rate().estimates(state);
  for (int g = 0; g < std::ssize(groups_); ++g) read_group(state, g, rng);
  merges_ = !is_brownian && groups_.size() > 1 &&
            std::ranges::all_of(groups_, [](const Group& group) { return group.counted.empty(); });
  if (merges_) each_branch([&](int v) { merge_laws({&law(v, 0), groups_.size()}); });
}

void DatingTerms::read_group(const State& state, int g, Rng& rng) {
  const Tree& tree = dating_.tree();
  const int left = tree.left(tree.root());
  Group& group = groups_[g];
  clock_.get_node_rates(state, g, group.node_rates, rng);
  group.log_root_ratio =
      state.get(clock_.root_split(g)) +
      std::log(clock_.duration(state, left) / clock_.duration(state, tree.sibling(left)));
  const RelaxedClock::Variances variances = *clock_.variances(state, g);
  const double log_mean = std::log(clock_.rate().get(state, g));
  double sites = 0;
  for (const PartitionLikelihood* partition : group.counted) {
    sites += partition->counts().sites * clock_.relative_rate(state, partition->index());
  }
  each_branch([&](int v) {
    const int parent = tree.parent(v);
    BranchLaw& made = law(v, g) = {variances.noise,
                                   variances.brownian,
                                   tree.is_tip(v),
                                   log_mean + group.node_rates[parent],
                                   log_mean + group.node_rates[v],
                                   tilt_of(parent),
                                   tilt_,
                                   clock_.log_length(state, g, v)};
    if (parent == tree.root()) {
      // Beside a sampled ancestor a branch has the whole length, and the ancestor's law is
      // constant.
      if (clock_.time_tree().ancestor_at(state, parent) != kNoNode) return;
      made.log_length -= softplus(v == left ? -group.log_root_ratio : group.log_root_ratio);
    } else if (sites > 0) {
      double events = 0;
      for (const PartitionLikelihood* partition : group.counted)
        events += partition->counts().events[v];
      made.give_way(events, sites, clock_.duration(state, v));
    }
  });
}

void DatingTerms::weigh_node(int v, AgePoints& points) const {
  prior_.weigh_node(v, points);
  if (v != top_ || v != dating_.tree().root() || tilt_of(v) == 0) return;
  for (int i = 0; i < kAgePoints; ++i) {
    if (points.log_weight[i] == -kInfinity) continue;
    // In the logs of its parts, the rate's prior is that of the log of their mean.
    const double rise = -tilt_ * points.shift[i];
    for (const auto& [prior, rate] : mean_rates_)
      points.log_weight[i] += prior->log_pdf(rate * std::exp(rise)) + rise;
  }
}

void DatingTerms::weigh_branch(int v, const AgePairs& pairs, double* log_weights) const {
  weigh_laws({&laws_[v * groups_.size()], merges_ ? 1 : groups_.size()}, pairs, log_weights);
  prior_.weigh_branch(v, pairs, log_weights);
}

void DatingTerms::write(State& state, std::span<const double> ages, const JointDraw& draw) {
  const Tree& tree = dating_.tree();
  const auto shift = [&](int v) {
    return tree.is_tip(v) || !tree.contains(top_, v) ? 0 : draw.shift(v);
  };
  for (const int v : tree.internal_nodes(top_)) clock_.time_tree().set_age(state, v, ages[v]);
  const double rise = -tilt_of(tree.root()) * shift(tree.root());
  if (rise != 0) clock_.rate().scale(state, rise);
  const auto [left, right] = tree.children(tree.root());
  for (int g = 0; g < std::ssize(groups_); ++g) {
    Group& group = groups_[g];
    if (top_ == tree.root() || tree.parent(top_) == tree.root()) {
      state.set(clock_.root_split(g),
                group.log_root_ratio -
                    std::log(clock_.duration(state, left) / clock_.duration(state, right)));
    }
    if (tilt_ > 0) {
      for (const int v : tree.internal_nodes(top_)) group.node_rates[v] -= tilt_ * shift(v) + rise;
      clock_.set_node_rates(state, g, group.node_rates);
    }
    if (group.counted.empty()) continue;
    each_branch([&](int v) {
      if (tree.parent(v) == tree.root()) return;
      clock_.set_log_length(
          state, g, v,
          law(v, g).log_length_at(clock_.duration(state, v), shift(tree.parent(v)), shift(v)));
    });
  }
}

}  // namespace stemcrown::moves
