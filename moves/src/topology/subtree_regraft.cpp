#include "stemcrown/moves/moves.hpp"
#include "topology/fossil_regraft.hpp"
#include "topology/grafted_rates.hpp"
#include "topology/joint_ages.hpp"
#include "topology/regrafting.hpp"

namespace stemcrown::moves {
namespace {

// The sites' weights come from a tree of their own, and so not from the chain's state.
Parsimony weigh_sites(const DatingModel& dating) {
  Parsimony parsimony = parsimony_of(dating);
  if (dating.partitions.empty()) return parsimony;
  Tree tree = dating.prior->calibrated().tree();
  Rng rng = make_rng(0);
  improve_by_parsimony(tree, parsimony, dating.free_topology()->clades, rng);
  parsimony.reweigh(tree);
  return parsimony;
}

// Prunes each subtree in turn, and weighs every branch of its region that is old enough to take it.
// A subtree whose place is certain mostly picks that place, which costs no likelihood.
class SubtreeRegraft final : public Move {
 public:
  explicit SubtreeRegraft(const DatingModel& dating)
      : Move("subtree_regraft", 0),
        dating_(dating),
        dated_(dating.prior->time_tree()),
        tree_(dating.tree()),
        clades_(dating.free_topology()->clades),
        parsimony_(weigh_sites(dating)) {
    if (dating.relaxed != nullptr) rates_.emplace(*dating.relaxed);
    // The runs so far, and the mean numbers of places weighed and of proposals in one.
    memory() = {0, square(tree_.tip_count()), 0.5 * tree_.tip_count()};
  }

  void run(Step& step) override {
    weighed_ = proposed_ = 0;
    parsimony_.load(tree_);
    for (int v = 0; v < tree_.root(); ++v) {
      if (propose(step, v)) parsimony_.load(tree_);
    }
    if (!step.warming_up()) return;
    const double weight = 3 / (++memory()[0] + 3);
    memory()[1] = std::lerp(memory()[1], weighed_, weight);
    memory()[2] = std::lerp(memory()[2], proposed_, weight);
  }

  // Two proposals in five need the likelihood, on one or two paths to the root, where rows are the
  // most.
  double work() const override {
    const double nodes = tree_.node_count();
    const double share = std::min(1.0, 2.5 / std::sqrt(nodes));
    return 50 * nodes + (25 + 2 * parsimony_.size()) * memory()[1] +
           memory()[2] * (1500 + (45 + 10 * dating_.group_count()) * nodes +
                          0.4 * share * dating_.likelihood_work());
  }
  // Only it finds new trees. With fossils the mix of moves does not watch the clades.
  double least_share() const override {
    if (dating_.partitions.empty()) return Move::least_share();
    return dating_.has_fossils() ? 0.5 : 0.1;
  }

 private:
  struct Option {
    int node;
    Landing landing;
    double weight;
    double cost;
  };

  // Above the root there is no end, so the joint may go only so far.
  Landing landing_above(const State& state, int place, int v) const {
    constexpr double kFarthest = 3;
    const auto age = [&](int w) { return dated_.age(state, w); };
    const int joint = tree_.parent(v);
    const int sibling = tree_.sibling(v);
    const int stands_for = place == sibling ? joint : place;
    const double low = std::max(age(place), age(v));
    if (stands_for == tree_.root()) return {age(place), low, kFarthest * low, 0};
    const int parent = tree_.parent(stands_for);
    const bool is_at_root = parent == (joint == tree_.root() ? sibling : tree_.root());
    const int other = tree_.sibling(stands_for);
    return {age(place), low, age(parent),
            is_at_root ? age(parent) - age(other == joint ? sibling : other) : 0};
  }

  JointAges joint_ages(const Option& option, const Parsimony::Changes& changes, int v,
                       const StemFit& fit) const {
    const bool is_top = option.node == tree_.root() ||
                        (option.node == tree_.sibling(v) && tree_.parent(v) == tree_.root());
    return {option.landing, is_top ? Parsimony::Changes{3, 0, 0} : changes, fit};
  }

  // From the joint's age `from`. Fills in the sums of the weights, in which the place at `home`
  // counts for less, and returns their total.
  double add_weights(const StemFit& fit, double from, std::size_t home) {
    constexpr double kStay = 0.25;
    sums_.resize(options_.size());
    double sum = 0;
    for (std::size_t i = 0; i < options_.size(); ++i) {
      const auto& [node, landing, weight, cost] = options_[i];
      sums_[i] = sum +=
          weight * (i == home ? kStay : fit(std::clamp(from, landing.low, landing.high)));
    }
    return sum;
  }

  // The log-likelihood that a unit of cost is taken to be worth. Around a very short branch all
  // places are nearly as likely, whatever parsimony says, so it is often hardly trusted at all.
  double draw_trust(Step& step) const {
    constexpr double kLeast = 0.02;
    constexpr double kMost = 0.45;
    return dating_.power(step.state()) * std::lerp(kLeast, kMost, square(draw_uniform(step.rng())));
  }

  std::size_t list_options(const State& state, int v, int top, double trust) {
    const double age = dated_.age(state, v);
    const auto places = parsimony_.scan(v, top, [&](int w) {
      return dated_.age(state, w) > age && (!clades_.is_crown(w) || tree_.contains(w, v));
    });
    const double least = std::ranges::min(places, {}, &Parsimony::Place::cost).cost;
    weighed_ += static_cast<double>(places.size());
    options_.clear();
    for (const auto& [node, cost] : places) {
      constexpr double kSteepest = 30;
      options_.push_back({node, landing_above(state, node, v),
                          std::exp(-std::min(kSteepest, trust * (cost - least))), cost});
    }
    return std::ranges::find(options_, tree_.sibling(v), &Option::node) - options_.begin();
  }

  bool propose(Step& step, int v) {
    State& state = step.state();
    const int joint = tree_.parent(v);
    if (dated_.has_fossils() && is_left_to_fossil_regraft(dating_, state, v)) return false;
    const int top = top_of_region(tree_, clades_, v);
    if (top == kNoNode) return false;
    const double trust = draw_trust(step);
    const std::size_t home = list_options(state, v, top, trust);
    const auto fit_from = [&](const Parsimony::Changes& changes, double age) {
      constexpr double kClockSlack = 0.02;
      return StemFit(dated_.age(state, v), age, 1 / (1 + changes.own) + (rates_ ? kClockSlack : 0));
    };

    const Option& first = options_[home];
    const Parsimony::Changes old_changes = parsimony_.changes_at(first.node);
    const double before = dated_.age(state, joint);
    const StemFit fit = fit_from(old_changes, before);
    const double total = add_weights(fit, before, home);
    const std::size_t chosen =
        std::ranges::lower_bound(sums_, total * draw_uniform(step.rng())) - sums_.begin();
    if (chosen == home) return false;
    ++proposed_;
    const Option& option = options_[chosen];
    const Parsimony::Changes changes = parsimony_.changes_at(option.node);
    const JointAges ages = joint_ages(option, changes, v, fit);
    const double age = ages.draw(step.rng());
    if (!(age > option.landing.low && age < option.landing.high)) return step.reject();
    const double forth = fit(std::clamp(before, option.landing.low, option.landing.high)) *
                         option.weight / total * ages.density(age);

    // The way back sees the same pruned tree, and differs only in where it starts from.
    const StemFit fit_back = fit_from(changes, age);
    const double back = fit_back(std::clamp(age, first.landing.low, first.landing.high)) *
                        first.weight / add_weights(fit_back, age, chosen) *
                        joint_ages(first, old_changes, v, fit_back).density(before);
    // A firmer guess would screen out the very places that a low trust is there to offer.
    const double guess = trust * (first.cost - option.cost);
    const double log_hastings = std::log(back / forth);
    const std::optional<double> screened = step.screen(log_hastings + guess);
    if (!screened) return step.reject();
    const double of_clock =
        write(step, v, option.node, age, std::midpoint(old_changes.own, changes.own));
    return step.decide_in_stages(log_hastings + *screened + of_clock, guess);
  }

  // Returns the clock's part of the log Hastings ratio.
  double write(Step& step, int v, int target, double age, double changes) {
    // Even where they are many, the other ages could have made up for some of them.
    constexpr double kKeep = 0.4;
    State& state = step.state();
    const double dropped = rates_ ? rates_->cut(state, v, target) : 0;
    write_regraft(dated_, state, v, target, age, parents_);
    return rates_ ? dropped - rates_->join(state, step.rng(), kKeep * changes) : 0;
  }

  DatingModel dating_;
  const TimeTree& dated_;
  const Tree& tree_;
  const KeptClades& clades_;
  Parsimony parsimony_;
  std::optional<GraftedRates> rates_;
  std::vector<Option> options_;
  std::vector<double> sums_;
  std::vector<int> parents_;
  double weighed_ = 0;
  double proposed_ = 0;
};

}  // namespace

std::unique_ptr<Move> subtree_regraft(Model& model) {
  const DatingModel dating(model);
  return dating.free_topology() == nullptr ? nullptr : std::make_unique<SubtreeRegraft>(dating);
}

}  // namespace stemcrown::moves
