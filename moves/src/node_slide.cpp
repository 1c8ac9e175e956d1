#include "branch_evidence.hpp"
#include "stemcrown/moves/moves.hpp"
#include "swept_likelihoods.hpp"

namespace stemcrown::moves {
namespace {

constexpr int kMostSlidNodes = 12;

double slide_work(const DatingModel& dating) {
  constexpr double kNodesForEach = 4;  // Those near the root cost the most.
  double sweep = 0;
  for (const auto* partition : dating.partitions) sweep += partition->work().sweep;
  return sweep * std::min(0.5, kMostSlidNodes * kNodesForEach / dating.tree().tip_count()) +
         5 * kMostSlidNodes * dating.age_work(1);
}

// Where one child of a node has few sites in common with the rest, the data know the sum of the
// other child's length and the node's own far better than either. Every other move takes each
// length to be well known, so such a node is the slowest by far. This slides it along that sum.
// If it `selects`, warm-up finds the few nodes that need it, and a sweep goes to those alone.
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
    tuners().assign(candidates_.size(), {.scale = 0.5});
    memory().resize(kFirstGain + kStyles * candidates_.size());
    memory()[kNextSurvey] = 6;
  }

  void run(Step& step) override {
    constexpr int kTrials = 4;
    State& state = step.state();
    const std::vector<int> styles = pick_styles(step);
    if (std::ranges::max(styles) < 0) return;
    sweep(state, styles, [&](int i) {
      for (int trial = 0; trial < kTrials; ++trial) {
        const double log_jacobian = slide(state, candidates_[i], styles[i], step.jump(tuners()[i]));
        if (log_jacobian == -kInfinity) {
          step.learn(tuners()[i], step.reject());
          continue;
        }
        likelihoods_.decide(step, tuners()[i], log_jacobian,
                            likelihoods_.try_node(state, candidates_[i]));
      }
    });
  }

 private:
  // The children whose distances from the node's parent are kept.
  enum Style { kLeft, kRight, kBoth, kStyles };
  enum MemoryIndex { kRuns, kNextSurvey, kSurveys, kFirstGain };
  struct Lengths {
    double own, kept, other;
  };

  std::span<double> gains() { return std::span(memory()).subspan(kFirstGain); }

  // By candidate, and -1 for one that is to stay.
  std::vector<int> pick_styles(Step& step) {
    std::vector<int> styles(candidates_.size(), -1);
    if (!selects_) {
      for (int& style : styles) style = draw_index(step.rng(), kStyles);
      return styles;
    }
    if (step.warming_up() && ++memory()[kRuns] >= memory()[kNextSurvey]) survey(step.state());
    for (const int entry : choose()) styles[entry / kStyles] = entry % kStyles;
    return styles;
  }

  // Their places among the gains. A node has only its best style.
  std::vector<int> choose() {
    constexpr double kLeastGain = 0.05;
    std::vector<int> chosen;
    for (std::size_t first = 0; first < gains().size(); first += kStyles) {
      const auto best = std::ranges::max_element(gains().subspan(first, kStyles));
      if (*best > kLeastGain) chosen.push_back(static_cast<int>(&*best - gains().data()));
    }
    std::ranges::stable_sort(chosen, std::greater(), [&](int entry) { return gains()[entry]; });
    chosen.resize(std::min<std::size_t>(chosen.size(), kMostSlidNodes));
    return chosen;
  }

  // Visits each candidate whose entry is not negative, while the likelihoods have it in focus.
  template <typename Visit>
  void sweep(State& state, std::span<const int> entries, const Visit& visit) const {
    std::vector<int> candidate(tree_.node_count(), -1);
    std::vector<char> is_on_way(tree_.node_count());
    for (int i = 0; i < std::ssize(entries); ++i) {
      if (entries[i] < 0) continue;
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

  void survey(State& state) {
    memory()[kNextSurvey] *= 3;
    const double weight = 2 / (++memory()[kSurveys] + 1);
    const std::vector<double> evidence = measure_evidence(dating_, state);
    sweep(state, std::vector<int>(candidates_.size()), [&](int i) {
      for (int style = 0; style < kStyles; ++style) {
        double& gain = gains()[i * kStyles + style];
        gain = std::lerp(gain, measure_gain(state, candidates_[i], style, evidence), weight);
      }
    });
  }

  // The spread of the log age along the slide, if the likelihood's curvature there is far less than
  // the evidence of single branches would have it. Otherwise 0.
  double measure_gain(State& state, int v, int style, std::span<const double> evidence) {
    constexpr double kJump = 0.2;
    constexpr double kOfThePriors = 1;
    constexpr double kFarLess = 2.5;
    const TimeTree& dated = dating_.prior->time_tree();
    const std::array branches{v, tree_.left(v), tree_.right(v)};
    const auto log_lengths = [&] {
      std::vector<double> logs;
      for (int g = 0; g < dating_.group_count(); ++g) {
        for (const int w : branches) logs.push_back(clock_.log_length(state, g, w));
      }
      return logs;
    };
    const std::vector<double> before = log_lengths();
    const double age = dated.age(state, v);
    double found = 0;
    double claimed = 0;
    double lever = 0;
    for (const double jump : {-kJump, kJump}) {
      const bool fits = slide(state, v, style, jump) > -kInfinity;
      found -= fits ? likelihoods_.try_node(state, v) : -kInfinity;
      for (int k = 0; const double after : log_lengths()) {
        claimed += evidence_at(evidence, tree_, k / 3, branches[k % 3]).precision *
                   square(after - before[k]) / 2;
        ++k;
      }
      lever += std::abs(std::log(dated.age(state, v) / age)) / (2 * kJump);
      state.rollback();
    }
    const double precision = kOfThePriors + std::abs(found) / square(kJump);
    const double ratio = (kOfThePriors + claimed / square(kJump)) / precision;
    return ratio > kFarLess ? lever / std::sqrt(precision) : 0;
  }

  DatingModel dating_;
  const Tree& tree_;
  const RelaxedClock& clock_;
  std::vector<int> candidates_;
  bool selects_;
  SweptLikelihoods likelihoods_;
  std::vector<Lengths> held_;  // By group, within slide().
};

std::unique_ptr<Move> make_node_slide(Model& model, bool selects) {
  const DatingModel dating(model);
  const auto is_counted = [](const auto* partition) { return !partition->counts().events.empty(); };
  if (dating.relaxed == nullptr || dating.free_topology() != nullptr || dating.has_fossils() ||
      std::ranges::all_of(dating.partitions, is_counted))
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
