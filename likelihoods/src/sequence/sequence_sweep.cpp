#include "sequence/sequence_sweep.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>

#include "sequence/sweep_plan.hpp"

namespace stemcrown {
namespace {

// Once accepted trials bring a site this low, outsides without exponents could soon underflow.
constexpr double kKeepExponentsBelow = 0x1p-400;

// What the sampler usually tries at a node. Other numbers only make the plan a little slower.
constexpr double kUsualBranchTrials = 2;
constexpr double kUsualNodeTrials = 1.5;

}  // namespace

SequenceSweep::SequenceSweep(const SitePatterns& patterns, Messages& messages)
    : tree_(messages.tree()),
      repeats_(messages.repeats()),
      messages_(messages),
      pattern_count_(patterns.pattern_count()),
      depths_(tree_.root()),
      focus_(tree_.root()),
      trial_message_(messages.shape(), pattern_count_ + 1),
      trial_below_{trial_message_, trial_message_},
      carried_{trial_message_, trial_message_} {
  plan();
}

void SequenceSweep::plan() {
  holders_ =
      plan_sweep(tree_, repeats_, messages_.shape(), kUsualBranchTrials, kUsualNodeTrials).holder;
}

void SequenceSweep::focus(int v) {
  const int parent = tree_.parent(v);
  const bool first_child = focus_ == parent;
  if (parent == tree_.root()) messages_.set_anchor(tree_.sibling(v));
  if (!first_child) refresh_up_to(parent);
  focus_ = v;
  trial_.reset();
  if (holders_[v] == v)
    load_outside(v, first_child && tree_.tips_below(v) <= tree_.tips_below(tree_.sibling(v)));
}

// Unless its sibling is still to come, v takes over its parent's level.
void SequenceSweep::load_outside(int v, bool sibling_follows) {
  const int parent = tree_.parent(v);
  depths_[v] = parent == tree_.root() ? 0 : depths_[parent] + (sibling_follows ? 1 : 0);
  if (depths_[v] == std::ssize(levels_)) {
    levels_.push_back({Partials(messages_.shape(), pattern_count_), {}});
  }
  load_floors(v);
  if (parent == tree_.root()) {
    messages_.refresh(v);
    messages_.refresh(tree_.sibling(v));
    messages_.kernel().load_downward(0);
    level().base.reset();
    descend(v, messages_.letters(), level());
    return;
  }
  const Level& above = levels_[depths_[parent]];
  const bool same_sites = repeats_.node(v).rows.size() == repeats_.node(parent).rows.size();
  level().base = same_sites ? above.base : std::nullopt;
  messages_.kernel().load_downward(messages_.lengths()[parent]);
  descend(v, above.outside, level());
}

// Picks those of v's sites from its parent's, which may be in the same level.
void SequenceSweep::load_floors(int v) {
  AlignedDoubles& floors = level().floors;
  floors.resize(messages_.floors() == nullptr ? 0 : pattern_count_ + SiteWeights::kBlock);
  if (floors.empty()) return;
  const int parent = tree_.parent(v);
  const SiteRepeats::Node& upper = repeats_.node(parent);
  if (parent == tree_.root()) {
    const std::span<const int> rows =
        (v == tree_.left(parent) ? upper.left : upper.right).subspan(1);
    for (std::size_t k = 0, site = 0; k < pattern_count_; ++k) {
      if (rows[k] != 0) floors[site++] = messages_.floors()[k];
    }
    return;
  }
  const double* above = levels_[depths_[parent]].floors.data();
  const std::span<const int> places = repeats_.node(v).above;
  if (places.size() < upper.rows.size()) {
    for (std::size_t k = 0; k < places.size(); ++k) floors[k] = above[places[k]];
  } else if (above != floors.data()) {
    std::copy_n(above, places.size(), floors.data());
  }
}

void SequenceSweep::refresh_up_to(int ancestor) {
  for (int v = focus_; v != ancestor; v = tree_.parent(v)) messages_.refresh(v);
}

// Below a node whose message needs no exponents, the outside needs none either: a factor common
// to a site's categories and its floor cancels in every trial. That spares most nodes of even a
// huge tree.
void SequenceSweep::descend(int v, const Partials& above, Level& level) {
  const SiteRepeats::Node& node = repeats_.node(v);
  const Partials& sibling = messages_[tree_.sibling(v)];
  const bool needs_exponents = messages_[v].scaled() || keep_exponents_;
  const bool scale = needs_exponents || above.scaled() || sibling.scaled();
  messages_.kernel().descend(above.pick(node.above), sibling.pick(node.sibling), scale,
                             level.outside);
  if (scale && !needs_exponents) {
    messages_.kernel().unscale(level.outside, level.floors_or_null(),
                               static_cast<int>(node.rows.size()));
    level.base.reset();
  }
}

// From a message of the node in focus.
SiteSum SequenceSweep::sum_sites(const Partials& message) {
  const Partials* top = &message;
  for (int v = focus_, turn = 0; v != holders_[v]; v = tree_.parent(v), turn = 1 - turn) {
    const int parent = tree_.parent(v);
    const Partials& sibling = messages_[tree_.sibling(v)];
    const bool on_left = v == tree_.left(parent);
    messages_.compute(parent, messages_.lengths()[parent], on_left ? *top : sibling,
                      on_left ? sibling : *top, carried_[turn]);
    top = &carried_[turn];
  }
  const SiteRepeats::Node& node = repeats_.node(holders_[focus_]);
  return messages_.kernel().sum_sites(level().outside.pick(repeats_.in_order(node.rows.size())),
                                      top->pick(node.rows), level().floors_or_null(), node.weights);
}

double SequenceSweep::score(double length, std::optional<std::array<double, 2>> below) {
  std::optional<double>& base = level().base;
  if (!base) base = sum_sites(messages_[focus_]).log_likelihood - gain_;
  trial_ = {length, below, sum_sites(trial_message_)};
  const double sum = trial_->sum.log_likelihood;
  return std::isfinite(sum) ? sum - (*base + gain_) : sum;
}

double SequenceSweep::try_branch(double length) {
  messages_.compute(focus_, length, trial_message_);
  return score(length, std::nullopt);
}

double SequenceSweep::try_node(double length, double left, double right) {
  assert(!tree_.is_tip(focus_));
  messages_.compute(tree_.left(focus_), left, trial_below_[0]);
  messages_.compute(tree_.right(focus_), right, trial_below_[1]);
  messages_.compute(focus_, length, trial_below_[0], trial_below_[1], trial_message_);
  return score(length, std::array{left, right});
}

// The node's own message is left stale: nothing reads it before its subtree is finished.
void SequenceSweep::accept_trial() {
  assert(trial_ && std::isfinite(trial_->sum.log_likelihood));
  messages_.set_length(focus_, trial_->length);
  if (trial_->below) {
    for (const int side : {0, 1}) {
      messages_.set_length(tree_.children(focus_)[side], (*trial_->below)[side],
                           trial_below_[side]);
    }
  }
  gain_ = trial_->sum.log_likelihood - *level().base;
  keep_exponents_ |= !level().outside.scaled() && trial_->sum.lowest < kKeepExponentsBelow;
  trial_.reset();
}

void SequenceSweep::finish() {
  messages_.set_anchor(tree_.left(tree_.root()));
  messages_.refresh_all();
  focus_ = tree_.root();
  gain_ = 0;
  keep_exponents_ = false;
}

}  // namespace stemcrown
