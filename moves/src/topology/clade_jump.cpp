#include "brownian_tree.hpp"
#include "stemcrown/moves/common.hpp"
#include "stemcrown/moves/moves.hpp"
#include "topology/clade_plan.hpp"

namespace stemcrown::moves {
namespace {

constexpr std::size_t kSplitsPerTip = 40;
// The easiest clades get one turn in about so many.
constexpr double kMostTurns = 10;

// Splits each clade in another of the ways that any chain saw in warm-up, and so on downwards until
// it meets clades that the tree already has. That can change many branches at once, and so cross
// between peaks that regrafts join only by way of poor trees.
class CladeJump final : public Move {
 public:
  explicit CladeJump(const DatingModel& dating)
      : Move("clade_jump", 0),
        dating_(dating),
        dated_(dating.prior->time_tree()),
        tree_(dating.tree()),
        success_(CladePlan::number_count(dating.group_count())),
        library_(memory(), kLibrary, success_ + 1, kSplitsPerTip * tree_.tip_count()),
        old_(*dating.relaxed, library_),
        new_(*dating.relaxed, library_),
        numbers_(success_ + 1),
        scores_(tree_.node_count() * old_.scores_per_node()) {
    if (const auto* mixed = dynamic_cast<const MixedClock*>(dating.relaxed)) {
      inherited_.emplace(*mixed);
      covers(*mixed);
    }
  }

  void run(Step& step) override {
    State& state = step.state();
    find_clade_keys(tree_, keys_);
    const bool takes_notes = step.warming_up() && dating_.power(state) == 1;
    proposed_ = 0;
    for (int v = tree_.tip_count(); v <= tree_.root(); ++v) {
      const CladeKey first = keys_[first_child(v)];
      if (takes_notes) old_.measure(state, v, first_child(v), numbers_);
      const SplitLibrary::Shelf shelf = library_.find(keys_[v]);
      const bool has_turn = shelf.end > shelf.begin + 1 && draw_uniform(step.rng()) < effort(shelf);
      const bool jumped = has_turn && propose(step, v, shelf);
      numbers_[success_] = has_turn ? (jumped ? 1 : 0) : std::numeric_limits<double>::quiet_NaN();
      if (takes_notes) library_.note(keys_[v], first, numbers_);
      if (jumped) find_clade_keys(tree_, keys_);
    }
    // Even a jump that failed was judged without them.
    if (inherited_ && proposed_ > 0) {
      inherited_->read(state);
      inherited_->redraw(state, step.rng());
      step.decide_exact();
    }
    if (!step.warming_up()) return;
    const double weight = 3 / (++memory()[kRuns] + 3);
    memory()[kProposals] = std::lerp(memory()[kProposals], proposed_, weight);
  }

  std::vector<double> findings() const override { return library_.notes(); }
  void pool(std::span<const std::vector<double>> findings) override {
    library_.pool(findings);
    memory()[kVariance] = old_.pooled_variance();
    memory()[kRuns] = 0;
    memory()[kSlowest] = 1;
    for (std::size_t i = 0; i < library_.size();) {
      const SplitLibrary::Shelf shelf = library_.find(library_[i].clade());
      memory()[kSlowest] =
          std::clamp(turns_to_forget(shelf).value_or(1), memory()[kSlowest], kMostTurns);
      i = shelf.end;
    }
    if (memory()[kProposals] == 0 && library_.size() > 0)
      memory()[kProposals] = 0.2 * tree_.tip_count();  // Warm-up may end before it is measured.
  }

  double work() const override {
    const double nodes = tree_.node_count();
    const double share = std::min(1.0, 2.5 / std::sqrt(nodes));
    const double of_clock = (inherited_ ? 50.0 : 10.0) * dating_.group_count();
    return 40 * nodes + memory()[kProposals] * (2000 + (45 + of_clock) * nodes +
                                                0.6 * share * dating_.likelihood_work());
  }
  double least_share() const override { return 0.2; }

 private:
  enum MemoryIndex { kRuns, kProposals, kVariance, kSlowest, kLibrary };

  int first_child(int v) const {
    return keys_[tree_.left(v)] < keys_[tree_.right(v)] ? tree_.left(v) : tree_.right(v);
  }

  // How many turns a clade takes to forget its split. Nothing if warm-up has seen few jumps or
  // few chances of one.
  std::optional<double> turns_to_forget(const SplitLibrary::Shelf& shelf) const {
    constexpr double kFewest = 8;
    double sightings = 0;
    double squares = 0;
    double turns = 0;
    double jumps = 0;
    for (std::size_t i = shelf.begin; i < shelf.end; ++i) {
      sightings += library_[i].count(0);
      squares += square(library_[i].count(0));
      turns += library_[i].count(success_);
      jumps += library_[i].count(success_) * library_[i].mean(success_);
    }
    const double jumps_if_free = turns * (1 - squares / square(sightings));
    if (jumps_if_free < kFewest) return std::nullopt;
    return (jumps_if_free + 1) / (jumps + 1);
  }

  // The chance of a turn, so that the time goes to the slow clades. It is the same on the way back,
  // since a jump keeps its clade.
  double effort(const SplitLibrary::Shelf& shelf) const {
    const std::optional<double> turns = turns_to_forget(shelf);
    return turns ? std::max(1.0, *turns) / memory()[kSlowest] : 1;
  }

  std::optional<SplitLibrary::Split> own_split(int v, const SplitLibrary::Shelf& shelf) const {
    for (std::size_t i = shelf.begin; i < shelf.end; ++i) {
      if (library_[i].first() == keys_[first_child(v)]) return library_[i];
    }
    return std::nullopt;
  }

  // The split at this point of the shelf's weights, if `left_out` has none.
  std::optional<SplitLibrary::Split> split_at(const SplitLibrary::Shelf& shelf, double point,
                                              CladeKey left_out) const {
    for (std::size_t i = shelf.begin; i < shelf.end; ++i) {
      if (library_[i].first() == left_out) continue;
      point -= library_[i].weight();
      if (point < 0) return library_[i];
    }
    return std::nullopt;
  }

  // What the other splits' weights are divided by. From a split that is nearly certain, most turns
  // pass.
  static double range_from(const SplitLibrary::Split& split, const SplitLibrary::Shelf& shelf) {
    return std::max(shelf.weight - split.weight(), split.weight());
  }

  int node_with(int top, CladeKey key) const {
    for (const std::span<const int> nodes : {tree_.tips(top), tree_.internal_nodes(top)}) {
      const auto found = std::ranges::find(nodes, key, [&](int v) { return keys_[v]; });
      if (found != nodes.end()) return *found;
    }
    return kNoNode;
  }

  // Each of these two returns the log chance of its splits below the top. The new inner parts have
  // no nodes yet.
  double draw_new_plan(Rng& rng, int top, const SplitLibrary::Split& split) {
    auto& parts = new_.parts;
    parts.assign(1, {top, -1, split});
    plan_keys_.assign(1, keys_[top]);
    double log_chance = 0;
    for (int i = 0; i < std::ssize(parts); ++i) {
      if (i > 0 && parts[i].node != kNoNode) continue;
      if (i > 0) {
        const SplitLibrary::Shelf shelf = library_.find(plan_keys_[i]);
        parts[i].split = split_at(shelf, shelf.weight * draw_uniform(rng), 0);
        if (!parts[i].split) return -kInfinity;
        log_chance += std::log(parts[i].split->weight() / shelf.weight);
      }
      const CladeKey first = parts[i].split->first();
      for (int side = 0; const CladeKey key : {first, plan_keys_[i] - first}) {
        parts[i].children[side++] = static_cast<int>(parts.size());
        parts.push_back({node_with(top, key), i});
        plan_keys_.push_back(key);
      }
    }
    return log_chance;
  }

  double read_old_plan(int top, const SplitLibrary::Split& split) {
    const auto is_end = [&](int v) {
      return std::ranges::count(new_.parts, v, &CladePlan::Part::node) > 0;
    };
    auto& parts = old_.parts;
    parts.assign(1, {top, -1, split});
    double log_chance = 0;
    for (int i = 0; i < std::ssize(parts); ++i) {
      const int v = parts[i].node;
      if (i > 0 && is_end(v)) continue;
      if (i > 0) {
        const SplitLibrary::Shelf shelf = library_.find(keys_[v]);
        parts[i].split = own_split(v, shelf);
        if (!parts[i].split) return -kInfinity;
        log_chance += std::log(parts[i].split->weight() / shelf.weight);
      }
      const int first = first_child(v);
      for (int side = 0; const int child : {first, tree_.sibling(first)}) {
        parts[i].children[side++] = static_cast<int>(parts.size());
        parts.push_back({child, i});
      }
    }
    return log_chance;
  }

  // The inner nodes pass to the new inner parts in order, and so do their scores.
  void relink(State& state) {
    auto inner = old_.parts.begin();
    parents_.resize(tree_.node_count());
    for (int v = 0; v <= tree_.root(); ++v) parents_[v] = tree_.parent(v);
    for (CladePlan::Part& part : new_.parts) {
      if (part.split) {
        while (!inner->split) ++inner;
        part.node = inner++->node;
      }
      if (part.parent >= 0) parents_[part.node] = new_.parts[part.parent].node;
    }
    dated_.set_parents(state, parents_);
  }

  double density_of_rates(const State& state) {
    if (!inherited_) return 0;
    inherited_->read(state);
    return inherited_->log_density(state);
  }

  bool propose(Step& step, int top, const SplitLibrary::Shelf& shelf) {
    State& state = step.state();
    const std::optional<SplitLibrary::Split> from = own_split(top, shelf);
    if (!from) return false;
    const double range = range_from(*from, shelf);
    const auto to = split_at(shelf, range * draw_uniform(step.rng()), from->first());
    if (!to) return false;
    const double forth = draw_new_plan(step.rng(), top, *to);
    if (forth == -kInfinity) return false;
    double log_ratio = read_old_plan(top, *from) - forth +
                       std::log(from->weight() * range / (to->weight() * range_from(*to, shelf)));
    if (log_ratio == -kInfinity) return false;

    if (++proposed_ == 1) of_rates_ = density_of_rates(state);
    const bool with_stem = top != tree_.root() && tree_.parent(top) != tree_.root() &&
                           old_.knows_stem() && new_.knows_stem();
    log_ratio -= old_.read(state, memory()[kVariance], with_stem, scores_);
    relink(state);
    log_ratio += new_.write(state, memory()[kVariance], with_stem, scores_);
    if (!std::isfinite(log_ratio)) return step.reject();
    const double of_rates = density_of_rates(state);
    if (!step.decide_exact(log_ratio + of_rates - of_rates_)) return false;
    of_rates_ = of_rates;
    return true;
  }

  DatingModel dating_;
  const TimeTree& dated_;
  const Tree& tree_;
  int success_;  // The library's number for whether a turn at the split led to a jump.
  SplitLibrary library_;
  CladePlan old_;
  CladePlan new_;
  std::optional<IntegratedRates> inherited_;  // A mixed clock's rates at the nodes are left out.
  std::vector<CladeKey> keys_;
  std::vector<CladeKey> plan_keys_;
  std::vector<double> numbers_;
  std::vector<double> scores_;
  std::vector<int> parents_;
  double of_rates_ = 0;
  double proposed_ = 0;
};

}  // namespace

std::unique_ptr<Move> clade_jump(Model& model) {
  // Each group's lengths must suit the new topology, which is ever less likely with more of them.
  constexpr int kMostGroups = 8;
  const DatingModel dating(model);
  if (dating.free_topology() == nullptr || dating.relaxed == nullptr || dating.has_fossils() ||
      dating.group_count() > kMostGroups)
    return nullptr;
  return std::make_unique<CladeJump>(dating);
}

}  // namespace stemcrown::moves
