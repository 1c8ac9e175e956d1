#include <numeric>

#include "prior_terms.hpp"
#include "stemcrown/likelihoods/sequence/site_patterns.hpp"
#include "stemcrown/moves/moves.hpp"
#include "swept_likelihoods.hpp"

namespace stemcrown::moves {
namespace {

constexpr double kMostAlwaysSlid = 7;

double slide_work(const DatingModel& dating) {
  constexpr double kNodesForEach = 8;  // With those that are slid at times, and their ancestors.
  double sweep = 0;
  for (const auto* partition : dating.partitions) sweep += partition->work().sweep;
  return sweep * std::min(0.5, kMostAlwaysSlid * kNodesForEach / dating.tree().tip_count()) +
         9 * kMostAlwaysSlid * dating.age_work(1);
}

// Where one child of a node has few sites in common with the rest, the data know the sum of the
// other child's length and the node's own far better than either. Every other move takes each
// length to be well known, so such a node is the slowest by far. This slides it along that sum.
// If it `selects`, warm-up finds the slowest nodes, and a sweep goes mostly to those.
class NodeSlide final : public Move {
 public:
  NodeSlide(const DatingModel& dating, Team& team, std::vector<int> candidates, bool selects)
      : Move("node_slide", slide_work(dating)),
        dating_(dating),
        tree_(dating.tree()),
        clock_(*dating.relaxed),
        candidates_(std::move(candidates)),
        selects_(selects),
        likelihoods_(dating, team),
        held_(dating.group_count()) {
    for (const PartitionLikelihood* partition : dating.partitions) {
      covers(*partition);
      likelihoods_.add(*partition);
    }
    tuners().assign(kStyles * candidates_.size(), {.scale = 0.5});
    memory().resize(1 + 2 * kSlots * candidates_.size());
  }

  void run(Step& step) override {
    constexpr int kTrials = 10;
    State& state = step.state();
    const bool learns = selects_ && step.warming_up();
    if (learns) watch_other_moves(state);
    const std::vector<int> chosen = choose(step.rng());
    if (!chosen.empty()) {
      sweep(state, chosen, [&](int i) {
        for (int trial = 0; trial < kTrials; ++trial) try_slide(step, i);
      });
    }
    for (int i = 0; learns && i < std::ssize(candidates_); ++i) {
      for (const int kind : {0, 1}) watched(i, kind)[kLast] = coordinate(state, i, kind);
    }
  }

 private:
  // The children whose distances from the node's parent are kept.
  enum Style { kLeft, kRight, kBoth, kStyles };
  // The memory has the runs so far, and then these for both coordinates of each candidate.
  enum Slot { kMean, kVariance, kSquaredJump, kLast, kSlots };
  struct Lengths {
    double own, kept, other;
  };

  std::span<double> watched(int i, int kind) {
    return std::span(memory()).subspan(1 + (2 * i + kind) * kSlots, kSlots);
  }
  // The log age, alone or over the parent's. Sliding helps only a node that is slow in both.
  double coordinate(const State& state, int i, int kind) const {
    const TimeTree& dated = dating_.prior->time_tree();
    const int v = candidates_[i];
    return std::log(dated.age(state, v) / (kind == 0 ? 1 : dated.age(state, tree_.parent(v))));
  }

  void watch_other_moves(const State& state) {
    constexpr double kRunsToArrive = 8;
    const double runs = std::max(0.0, ++memory()[0] - kRunsToArrive);
    const double weight = 2 / (runs + 2);
    for (int i = 0; i < std::ssize(candidates_); ++i) {
      for (const int kind : {0, 1}) {
        const std::span<double> own = watched(i, kind);
        const double now = coordinate(state, i, kind);
        learn_moments(own.first<2>(), now, weight);
        own[kSquaredJump] = std::lerp(own[kSquaredJump], square(now - own[kLast]), weight);
      }
    }
  }

  // About 1 if the other moves make it forget its place between two runs of this one.
  double pace(int i) {
    const auto of = [&](int kind) {
      return watched(i, kind)[kSquaredJump] / (2 * watched(i, kind)[kVariance] + 1e-30);
    };
    return std::max(of(0), of(1));
  }

  // Candidates, by their places in the list. A short warm-up ranks them only roughly, and may never
  // have seen a node's tail, so each keeps some chance.
  std::vector<int> choose(Rng& rng) {
    constexpr double kFewestRuns = 12;
    std::vector<int> ranked(candidates_.size());
    std::iota(ranked.begin(), ranked.end(), 0);
    if (!selects_) return ranked;
    if (memory()[0] < kFewestRuns) return {};
    std::vector<double> paces(ranked.size());
    for (const int i : ranked) paces[i] = pace(i);
    std::ranges::stable_sort(ranked, {}, [&](int i) { return paces[i]; });
    const double always = std::min(kMostAlwaysSlid, static_cast<double>(ranked.size()) / 16);
    std::vector<int> chosen;
    for (double rank = 1; const int i : ranked) {
      if (draw_uniform(rng) * rank++ < always) chosen.push_back(i);
    }
    return chosen;
  }

  // The style that allows the longest steps is tried the most.
  void try_slide(Step& step, int i) {
    constexpr double kAmpleScale = 2;
    const std::span<Tuner> own = std::span(tuners()).subspan(kStyles * i, kStyles);
    std::array<double, kStyles> sums{};
    for (int k = 0; k < kStyles; ++k)
      sums[k] = (k == 0 ? 0 : sums[k - 1]) + square(std::min(own[k].scale, kAmpleScale));
    const auto style = static_cast<int>(
        std::ranges::lower_bound(sums, sums.back() * draw_uniform(step.rng())) - sums.begin());
    Tuner& tuner = own[style];
    const int v = candidates_[i];
    const double log_jacobian = slide(step.state(), v, style, step.jump(tuner));
    if (log_jacobian == -kInfinity) {
      step.learn(tuner, step.reject());
    } else {
      likelihoods_.decide(step, tuner, log_jacobian, likelihoods_.try_node(step.state(), v));
    }
  }

  // Visits these candidates, each while the likelihoods have it in focus.
  template <typename Visit>
  void sweep(State& state, std::span<const int> chosen, const Visit& visit) const {
    std::vector<int> candidate(tree_.node_count(), -1);
    std::vector<char> is_on_way(tree_.node_count());
    for (const int i : chosen) {
      candidate[candidates_[i]] = i;
      for (int v = candidates_[i]; v != tree_.root() && is_on_way[v] == 0; v = tree_.parent(v))
        is_on_way[v] = 1;
    }
    for (PartitionLikelihood* partition : dating_.partitions) partition->refresh(state);
    state.commit();
    for (const int v : tree_.preorder()) {
      if (is_on_way[v] == 0) continue;
      likelihoods_.focus(v);
      if (candidate[v] >= 0) visit(candidate[v]);
    }
    likelihoods_.finish();
  }

  // The age and every group's lengths take the same step in their log odds. At a fixed sum, that
  // has no Jacobian in the log lengths. The other child keeps its rate, which has none either, or
  // else gains the same length, whose log then has the slope old length / new.
  double slide(State& state, int v, int style, double jump) {
    const TimeTree& dated = dating_.prior->time_tree();
    const int kept = style == kRight ? tree_.right(v) : tree_.left(v);
    const int other = tree_.sibling(kept);
    const OddsStep place = step_odds(dated.duration(state, kept), dated.duration(state, v), jump);
    const double age = dated.age(state, kept) + place.part;
    const auto [low, high] = dating_.prior->window(state, v);
    if (!(age > low && age < high)) return -kInfinity;
    for (int g = 0; g < std::ssize(held_); ++g) {
      const auto length = [&](int w) { return std::exp(clock_.log_length(state, g, w)); };
      held_[g] = {length(v), length(kept), length(other)};
    }
    clock_.set_age_at_fixed_rates(state, v, age);
    double log_jacobian = place.log_jacobian;
    for (int g = 0; const Lengths& before : held_) {
      const OddsStep lengths = step_odds(before.kept, before.own, jump);
      const double grown = before.other + (lengths.part - before.kept);
      if (!(lengths.part > 0 && lengths.rest > 0 && (style != kBoth || grown > 0)))
        return -kInfinity;
      clock_.set_log_length(state, g, kept, std::log(lengths.part));
      clock_.set_log_length(state, g, v, std::log(lengths.rest));
      if (style == kBoth) {
        clock_.set_log_length(state, g, other, std::log(grown));
        log_jacobian += std::log(before.other / grown);
      }
      ++g;
    }
    return log_jacobian;
  }

  DatingModel dating_;
  const Tree& tree_;
  const RelaxedClock& clock_;
  std::vector<int> candidates_;
  bool selects_;
  SweptLikelihoods likelihoods_;
  std::vector<Lengths> held_;  // By group, within slide().
};

bool has_many_gaps(const PartitionLikelihood* partition) {
  constexpr double kLeastShare = 0.05;
  const SitePatterns* patterns = partition->patterns();
  if (patterns == nullptr) return false;
  const int tips = patterns->tree().tip_count();
  double filled = 0;
  for (int tip = 0; tip < tips; ++tip)
    filled += static_cast<double>(patterns->repeats().node(tip).rows.size());
  return filled < (1 - kLeastShare) * tips * patterns->pattern_count();
}

std::unique_ptr<Move> make_node_slide(Model& model, bool selects) {
  const DatingModel dating(model);
  const auto is_counted = [](const auto* partition) { return !partition->counts().events.empty(); };
  if (dating.relaxed == nullptr || dating.free_topology() != nullptr || dating.has_fossils() ||
      std::ranges::all_of(dating.partitions, is_counted) ||
      (selects && std::ranges::none_of(dating.partitions, has_many_gaps)))
    return nullptr;
  const Tree& tree = dating.tree();
  const TimeTree& dated = dating.prior->time_tree();
  std::vector<int> candidates;
  for (int v = tree.tip_count(); v < tree.root(); ++v) {
    if (tree.parent(v) != tree.root() && !dated.is_fixed(v) && !dated.is_tied(v))
      candidates.push_back(v);
  }
  if (candidates.empty()) return nullptr;
  return std::make_unique<NodeSlide>(dating, *model.team, std::move(candidates), selects);
}

}  // namespace

std::unique_ptr<Move> node_slide(Model& model) { return make_node_slide(model, false); }
std::unique_ptr<Move> selected_node_slide(Model& model) { return make_node_slide(model, true); }

}  // namespace stemcrown::moves
