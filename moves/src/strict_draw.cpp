#include "strict_draw.hpp"

#include "age_guesses.hpp"
#include "branch_evidence.hpp"
#include "prior_terms.hpp"
#include "stemcrown/core/branch_law.hpp"
#include "stemcrown/core/root_branch.hpp"

namespace stemcrown::moves {
namespace {

// The derivative of all the likelihoods in each branch's duration.
class DurationSlopes {
 public:
  DurationSlopes(const DatingModel& dating, Team& team) : clock_(*dating.clock), team_(team) {
    const std::vector<double> by_node(dating.tree().node_count());
    for (const PartitionLikelihood* partition : dating.partitions) {
      work_ += partition->work().derivatives;
      for (const auto& piece : partition->pieces())
        pieces_.push_back({piece.get(), partition->index(), by_node, by_node});
    }
  }

  double work() const { return work_; }

  // The likelihoods hold their other parameters already.
  void find(const State& state, std::vector<double>& slopes) {
    const Tree& tree = clock_.tree();
    team_.sum(static_cast<int>(pieces_.size()), work_, [&](int i) {
      Piece& piece = pieces_[i];
      for (int v = 0; v < tree.root(); ++v)
        piece.lengths[v] = clock_.length(state, piece.partition, v);
      piece.likelihood->estimate_slopes(piece.lengths, piece.slopes);
      return 0.0;
    });
    slopes.assign(tree.root(), 0);
    for (const Piece& piece : pieces_) {
      const double rate = clock_.rate().get(state, piece.partition);
      for (int v = 0; v < tree.root(); ++v) slopes[v] += rate * piece.slopes[v];
    }
    slopes[tree.right(tree.root())] = slopes[tree.left(tree.root())];
  }

 private:
  struct Piece {
    BranchLikelihood* likelihood;
    int partition;
    std::vector<double> lengths;
    std::vector<double> slopes;
  };

  const Clock& clock_;
  Team& team_;
  std::vector<Piece> pieces_;
  double work_ = 0;
};

// The count, in units of the current length, that has the first two changes and comes nearest to
// the last, which is for a length near 0. Changes on the branches beside it can stand in for one of
// its own, as if it were longer by an offset. `usual` is about the events that it is expected to
// have.
std::optional<CountLaw> fit_count(const Trials& factors, const Trials& changes, double usual) {
  constexpr double kManyEvents = 10;
  std::optional<CountLaw> best;
  double least_miss = kInfinity;
  for (const double events_beside : {0.0, 0.03, 0.1, 0.25, 0.5, 1.0}) {
    if (events_beside > 0 && !(usual > 0 && usual < kManyEvents)) break;
    CountLaw law{.offset = events_beside > 0 ? events_beside / usual : 0};
    const auto rise = [&](int k) { return std::log((factors[k] + law.offset) / (1 + law.offset)); };
    const double pace = (changes[0] * rise(1) - changes[1] * rise(0)) /
                        ((factors[1] - 1) * rise(0) - (factors[0] - 1) * rise(1));
    law.pace = std::max(0.0, pace);
    law.events = (changes[0] + law.pace * (factors[0] - 1)) / rise(0);
    const double miss = std::abs(law.events * rise(2) - law.pace * (factors[2] - 1) - changes[2]);
    if (!std::isfinite(pace) || !(miss < least_miss)) continue;
    least_miss = miss;
    best = law;
  }
  return best;
}

// Under a strict clock every age is in the likelihood, which is no product over the branches. So
// the ages are drawn under counts that stand in for it, and accepted on the true one.
//
// On a large tree the counts' error would refuse every draw. So each branch is first tied to an
// *anchor*: a normal draw around its place, which the slope of that error *pushes* aside (Titsias
// and Papaspiliopoulos 2018). Their variances grow with the *reach*, which sets how far a draw
// goes.
class StrictDraw final : public Move, AgeTerms {
 public:
  StrictDraw(const DatingModel& dating, Team& team)
      : Move("joint_draw", 0),
        dating_(dating),
        tree_(dating.tree()),
        prior_(dating),
        slopes_(dating, team),
        draw_(tree_),
        laws_(tree_.root()),
        grids_(tree_.node_count()) {
    for (const Factor* factor : prior_.factors()) covers(*factor);
    tuners().push_back({.scale = 0.3});
    memory().resize(2 + kPerNode * tree_.node_count());
  }

  void run(Step& step) override {
    State& state = step.state();
    if (step.warming_up()) learn(state);
    for (PartitionLikelihood* partition : dating_.partitions) partition->refresh(state);
    state.commit();
    read_laws(state);
    measure(state, here_);
    set_precisions(step.warming_up());
    double chance = 0;
    for (int i = 0; i < kProposals; ++i) {
      drop_anchors(i == 0, step.rng());
      const bool accepted = propose(step);
      if (accepted) std::swap(here_, there_);
      chance += accepted ? 1.0 / kProposals : 0;
    }
    constexpr double kWantedChance = 0.7;
    constexpr double kGreatestReach = 10;
    if (chance < kWantedChance || reach() < kGreatestReach)
      step.learn(tuners()[0], chance, kWantedChance);
  }

  double work() const override {
    return (kProposals + 1) * (slopes_.work() + 40.0 * tree_.node_count()) +
           kProposals * draw_work();
  }
  double least_share() const override { return is_healthy() ? 0.3 : Move::least_share(); }
  bool leads() const override { return is_healthy(); }

 private:
  static constexpr int kProposals = 4;
  // The memory has the runs so far and those at the next fit, and then these for each node. The
  // first moments are those of the log of its age times the mean rate, which the data know far
  // better than either. The count is in such units too.
  enum Slot { kMoments, kPushMoments = 2, kEvents = 4, kSites, kOffset, kPerNode };

  // By branch.
  struct Point {
    std::vector<double> places;
    std::vector<double> pushes;
    double of_counts = 0;  // Their log-likelihood.
  };

  std::span<double> learned(int v) { return std::span(memory()).subspan(2 + kPerNode * v); }
  // The weight of the latest run, in averages that forget the start of warm-up.
  double recency() const { return 4 / (memory()[0] + 3); }
  double reach() const { return tuners()[0].scale; }
  bool is_healthy() const { return reach() > 0.003; }
  double draw_work() const { return (prior_.work_per_tip() + 150) * tree_.tip_count(); }
  double duration(const State& state, int v) const {
    return dating_.prior->time_tree().duration(state, v);
  }

  void learn(State& state) {
    const double runs = ++memory()[0];
    const double weight = recency();
    const double rate = dating_.clock->rate().mean(state);
    for (int v = tree_.tip_count(); v <= tree_.root(); ++v)
      learn_moments(learned(v).first<2>(), std::log(rate * state.get(dating_.prior->ages(), v)),
                    weight);
    if (runs < memory()[1]) return;
    memory()[1] = 1.25 * runs;
    learn_counts(state, std::max(0.2, weight));
  }

  // Each goes through the likelihood at lengths about a standard error apart, since the curvature
  // at one point would mislead on a short branch.
  void learn_counts(State& state, double weight) {
    constexpr double kFewEvents = 4;
    const double rate = dating_.clock->rate().mean(state);
    const double height = rate * state.get(dating_.prior->ages(), tree_.root());
    std::vector<double> lengths(tree_.node_count());
    for (int v = 0; v < tree_.root(); ++v) lengths[v] = rate * duration(state, v);
    join_root_branches(tree_, lengths);
    std::vector<Trials> factors(tree_.root(), {1, 1, 1});
    for (int v = 0; v < tree_.root(); ++v) {
      if (lengths[v] == 0) continue;
      const double expected = learned(v)[kSites] * lengths[v];
      const double step =
          std::min(std::sqrt(1 + expected) / expected, 0.5 + 0.1 * height / lengths[v]);
      constexpr double kNextToNone = 0.03;
      factors[v] = {1 + step, expected < kFewEvents ? 1 + 3 * step : 1 - step,
                    std::min(0.5, kNextToNone / expected)};
    }
    const std::vector<Trials> changes = try_factors(dating_, state, factors);
    for (int v = 0; v < tree_.root(); ++v) {
      const std::span<double> own = learned(v);
      const std::optional<CountLaw> law =
          fit_count(factors[v], changes[v], own[kSites] * lengths[v]);
      if (!law || duration(state, v) == 0) continue;
      const double offset = (law->offset + 1) * lengths[v] - rate * duration(state, v);
      own[kEvents] = std::lerp(own[kEvents], law->events, weight);
      own[kSites] = std::lerp(own[kSites], law->pace / lengths[v], weight);
      own[kOffset] = std::lerp(own[kOffset], std::max(0.0, offset), weight);
    }
  }

  // Each of the root's branches has the count of both, with the other at its usual length. That of
  // a sampled ancestor does not change, and needs none.
  void read_laws(const State& state) {
    const double rate = dating_.clock->rate().mean(state);
    for (int v = 0; v < tree_.root(); ++v) {
      const std::span<const double> own = learned(v);
      laws_[v] = duration(state, v) == 0 ? CountLaw()
                                         : CountLaw{std::max(0.0, own[kEvents]), own[kSites] * rate,
                                                    own[kOffset] / rate};
    }
  }

  // Any push leaves the ratio right. Near a duration of 0 the counts' error can be very steep, and
  // a push that followed it would always overshoot.
  void measure(const State& state, Point& point) {
    constexpr double kGreatestPush = 3;
    slopes_.find(state, point.pushes);
    point.places.resize(tree_.root());
    point.of_counts = 0;
    for (int v = 0; v < tree_.root(); ++v) {
      const CountLaw& law = laws_[v];
      const double time = duration(state, v);
      point.places[v] = law.place(time);
      point.of_counts += law.log_likelihood(time);
      const double excess = point.pushes[v] - law.events / (time + law.offset) + law.pace;
      const double push = excess * point.places[v] / (2 * law.pace);
      point.pushes[v] = std::isfinite(push) ? std::clamp(push, -kGreatestPush, kGreatestPush) : 0;
    }
  }

  // A branch whose push varies much gets a close anchor, so that each adds about as much to the
  // error of a draw. Those are mostly short branches, which the sweep moves well.
  void set_precisions(bool learns) {
    constexpr double kUsualSpread = 0.1;
    for (int v = 0; v < tree_.root(); ++v) {
      const std::span<double, 2> moments = learned(v).subspan<kPushMoments, 2>();
      if (learns) learn_moments(moments, here_.pushes[v], recency());
      laws_[v].precision = (1 + std::sqrt(moments[1]) / kUsualSpread) / reach();
    }
  }

  // The log density of the anchors around the pushed places, less that around the places.
  double log_tilt(const Point& point) const {
    double sum = 0;
    for (int v = 0; v < tree_.root(); ++v) {
      const double push = point.pushes[v];
      sum += push * (laws_[v].centre - point.places[v] - push / laws_[v].precision / 2);
    }
    return sum;
  }

  // An anchor that is mirrored in its mean has the same distribution as a new one, and draws the
  // branch on in the direction that it last took.
  void drop_anchors(bool are_new, Rng& rng) {
    for (int v = 0; v < tree_.root(); ++v) {
      CountLaw& law = laws_[v];
      const double mean = here_.places[v] + here_.pushes[v] / law.precision;
      law.centre =
          are_new ? mean + draw_normal(rng) / std::sqrt(law.precision) : 2 * mean - law.centre;
    }
  }

  // The draw is reversible for the prior times the counts times the anchors' density without a
  // push, so all that cancels. Left are the likelihoods over the counts, and the tilt.
  bool propose(Step& step) {
    State& state = step.state();
    Rng& rng = step.rng();
    prior_.read(state, rng);
    const std::span<const double> ages = state.all(dating_.prior->ages());
    ages_.assign(ages.begin(), ages.end());
    lay_grids(state, rng);
    draw_.mirror(ages_, grids_, *this, rng);
    for (const int v : tree_.internal_nodes())
      dating_.prior->time_tree().set_age(state, v, ages_[v]);
    measure(state, there_);
    return step.decide_exact(log_tilt(there_) - there_.of_counts - log_tilt(here_) +
                             here_.of_counts);
  }

  // A grid may depend on the anchors and on the ages that stay, so it lies where those put its
  // node. A spacing that varies lets the draws alone reach every age.
  void lay_grids(const State& state, Rng& rng) {
    for (const int v : tree_.internal_nodes()) grids_[v].spacing = prior_.holds(v) ? 0 : 1;
    guesses_.assign(tree_.node_count(), {});
    prior_.hold_ancestors(state, ages_, grids_);
    for (int v = 0; v <= tree_.root(); ++v) {
      if (grids_[v].spacing == 0) guesses_[v] = {ages_[v], 0};
    }
    durations_.assign(tree_.root(), {});
    for (int v = 0; v < tree_.root(); ++v) {
      const CountLaw& law = laws_[v];
      if (law.pace == 0) continue;
      const double half =
          std::max(1.0, law.centre / 2);  // Of the place, which rises by pace / half.
      durations_[v] = {(square(half) - 1) / law.pace - law.offset,
                       square(half / law.pace) / law.precision};
    }
    join_guesses(tree_, durations_, guesses_);
    const double log_rate = std::log(dating_.clock->rate().mean(state));
    const double stretch = std::exp2(0.5 - draw_uniform(rng));
    for (const int v : tree_.internal_nodes()) {
      if (grids_[v].spacing == 0) continue;
      Guess log_age{learned(v)[kMoments] - log_rate, learned(v)[kMoments + 1]};
      if (const auto [mean, variance] = guesses_[v]; variance < kInfinity) {
        const double age = std::max(mean, std::sqrt(variance));
        log_age = log_age.with({std::log(age), variance / square(age)});
      }
      grids_[v] = suited_grid(std::array{log_age.mean, log_age.variance});
      grids_[v].spacing *= stretch;
    }
  }

  void weigh_node(int v, AgePoints& points) const override { prior_.weigh_node(v, points); }
  void weigh_branch(int v, const AgePairs& pairs, double* log_weights) const override {
    weigh_count(laws_[v], pairs, log_weights);
    prior_.weigh_branch(v, pairs, log_weights);
  }

  DatingModel dating_;
  const Tree& tree_;
  PriorTerms prior_;
  DurationSlopes slopes_;
  JointDraw draw_;
  // The rest holds only within a run.
  std::vector<CountLaw> laws_;
  std::vector<AgeGrid> grids_;
  std::vector<double> ages_;
  std::vector<Guess> durations_;
  std::vector<Guess> guesses_;
  Point here_;
  Point there_;
};

}  // namespace

std::unique_ptr<Move> strict_draw(Model& model) {
  const DatingModel dating(model);
  if (model.find<StrictClock>() == nullptr || dating.partitions.empty() ||
      dating.free_topology() != nullptr)
    return nullptr;
  return std::make_unique<StrictDraw>(dating, *model.team);
}

}  // namespace stemcrown::moves
