// Where a dating model's posterior may have further peaks. Calibrations that conflict with the data
// give one for each way of settling the conflict: a time scale that suits some calibrations and not
// others, or rates that vary enough to suit them all.

#include <map>
#include <ranges>

#include "dating_coordinates.hpp"
#include "stemcrown/core/root_age.hpp"
#include "stemcrown/mcmc/peak_crossing.hpp"
#include "stemcrown/moves/moves.hpp"
#include "stemcrown/priors/calibration_effects.hpp"

namespace stemcrown::moves {
namespace {

class DatingLandscape final : public Landscape {
 public:
  explicit DatingLandscape(const Model& model)
      : dating_(model), prior_(*dating_.prior), dated_(prior_.time_tree()), coordinates_(model) {
    const Tree& tree = dating_.tree();
    std::vector<int> nodes = calibrated_nodes(prior_.written());
    if (nodes.empty() || nodes.back() != tree.root()) nodes.push_back(tree.root());
    for (const int v : nodes) {
      if (prior_.calibrated().is_fixed(v)) continue;
      landmarks_.push_back(dated_.column(v));
      if (auto written = prior_.written().written_distribution(v))
        written_.push_back({v, std::move(*written)});
    }
    if (const FreeTopology* topology = dating_.free_topology()) {
      for (int v = tree.node_count(); const FreeTopology::Stem& stem : topology->stems) {
        const CalibratedTree alone =
            on_a_tree_of_their_own(stem.calibrations, prior_.written().time_scale());
        if (!stem.calibrations.empty()) landmarks_.push_back(dated_.column(v));
        if (auto written = alone.written_distribution(alone.tree().root()))
          written_.push_back({v, std::move(*written)});
        ++v;
      }
    }
    // On a large tree the tree prior's rates would hold the time scale in place. On a small one
    // they do not, and their normaliser would be most of the cost.
    constexpr int kTipsThatHoldTime = 30;
    if (tree.tip_count() > kTipsThatHoldTime) rates_in_tow_ = prior_.free_rates_per_time();
  }

  std::vector<int> landmarks() const override { return landmarks_; }

  // Half of the leaps move one node, which finds a shelf beside a sharp peak: no start stays on
  // that for long enough to be seen. The others scale all of time so that some node has an age
  // drawn from its calibration. Any of them could have given that scale, so its density is the sum
  // of theirs.
  double leap(State& state, Rng& rng) const override {
    if (written_.empty()) return -kInfinity;
    const PeakedNode& chosen = written_[draw_index(rng, static_cast<int>(written_.size()))];
    if (const int kind = draw_index(rng, 4); kind < 2 || dating_.has_fossils())
      return jump_calibrated(dating_, state, chosen, static_cast<Tow>(kind % 2), rng);
    const auto& [v, written] = chosen;
    if (dated_.is_fixed(dated_.node_of(v))) return -kInfinity;  // A stem may be such a node.
    const double jump = std::log(written.quantile(draw_uniform(rng)) / age(state, v));
    const double back = scale_density(state);
    double log_jacobian = scale_time(dating_, state, jump);
    for (const Parameter* rate : rates_in_tow_) log_jacobian += rate->scale(state, -jump);
    return log_jacobian + std::log(back / scale_density(state));
  }

  void scatter(State& state, Rng& rng, int start) const override {
    enum Kind {
      kTimeScale,
      kOneHolds,
      kOneReleased,
      kClockLike,
      kSomeHold,
      kAtRandom,
      kOneAtRandom,
      kAllHold,
      kKinds
    };
    static_assert(kKinds == kKindsOfStart);
    const auto kind = written_.empty() ? kAtRandom : static_cast<Kind>(start % kKinds);
    const int root = dating_.tree().root();
    const std::span<const double> current = state.all(prior_.ages());
    std::vector<double> ages(current.begin(), current.end());
    const bool has_lengths = dating_.relaxed != nullptr || dating_.has_strict_data();
    const std::vector<double> clock_like = has_lengths ? clock_like_ages(state) : ages;
    const auto draw = [&](const PeakedNode& calibration) {
      return calibration.written.quantile(draw_uniform(rng));
    };
    const auto displace = [&](int v) {
      return ages[v] * std::exp(2.4 * (draw_uniform(rng) - 0.5));
    };
    std::map<int, double> wanted;
    if (kind == kAtRandom) {
      wanted[root] = displace(root);
    } else if (kind == kOneReleased || kind == kOneAtRandom) {
      // The others stay, which they would not if they were scaled with their parents.
      for (const PeakedNode& other : written_) wanted[node(other)] = ages[node(other)];
      const int v = node(*by_strain(current, clock_like)[start / kKinds % written_.size()]);
      const bool has_place = kind == kOneReleased && v != root && has_lengths;
      wanted[v] = has_place ? clock_like[v] : displace(v);
      make_room_below(v, wanted);
    } else {
      const PeakedNode& chosen = *by_conflict(state)[start / kKinds % written_.size()];
      if (kind == kClockLike || kind == kSomeHold) ages = clock_like;
      const int v = kind == kOneHolds ? node(chosen) : root;
      wanted[v] = draw(chosen) * ages[v] / ages[node(chosen)];
      for (const PeakedNode& other : written_) {
        if (kind == kAllHold || (kind == kSomeHold && draw_index(rng, 2) == 0))
          wanted[node(other)] = draw(other);
      }
    }
    const bool keeps_rates = (kind == kOneHolds || kind == kAllHold) && draw_index(rng, 2) == 0;
    move_to(state, reshape(state, std::move(ages), std::move(wanted)), keeps_rates);
  }

  std::vector<double> survey(State& state) const override {
    return coordinates_.needs_evidence() ? measure_evidence(dating_, state) : std::vector<double>();
  }
  void adopt(std::span<const double> survey) override { coordinates_.set_evidence(survey); }
  std::vector<double> coordinates(const State& state) const override {
    return coordinates_.get(state);
  }
  void set_coordinates(State& state, std::span<const double> coordinates) const override {
    coordinates_.set(state, coordinates);
  }
  double log_jacobian(const State& state) const override {
    return coordinates_.log_jacobian(state);
  }

  double leap_work() const override {
    return dating_.age_work(dating_.tree().tip_count()) +
           200.0 * static_cast<double>(written_.size() + 2) +
           (rates_in_tow_.empty() ? 0 : normaliser_work());
  }
  double whole_work() const override {
    return 8 * dating_.age_work(dating_.tree().tip_count()) + dating_.likelihood_work() +
           (prior_.has_free_rates() ? normaliser_work() : 0);
  }

 private:
  int node(const PeakedNode& calibration) const { return dated_.node_of(calibration.node); }
  // Of a node or a stem.
  double age(const State& state, int v) const { return dated_.age(state, dated_.node_of(v)); }
  double normaliser_work() const {
    return prior_.spec().construction == Construction::kJoint ? 0 : prior_.exact_work();
  }

  double scale_density(const State& state) const {
    double sum = 0;
    for (const auto& [v, written] : written_) {
      if (!dated_.is_fixed(dated_.node_of(v))) sum += written.pdf(age(state, v)) * age(state, v);
    }
    return sum;
  }

  // The greatest first.
  std::vector<const PeakedNode*> sorted_by(
      const std::function<double(const PeakedNode&)>& key) const {
    std::vector<const PeakedNode*> sorted;
    sorted.reserve(written_.size());
    for (const PeakedNode& calibration : written_) sorted.push_back(&calibration);
    std::ranges::stable_sort(sorted, std::greater(),
                             [&](const PeakedNode* entry) { return key(*entry); });
    return sorted;
  }

  // Those that are the farthest out in their tails come first.
  std::vector<const PeakedNode*> by_conflict(const State& state) const {
    return sorted_by([&](const PeakedNode& calibration) {
      return std::abs(calibration.written.cdf(age(state, calibration.node)) - 0.5);
    });
  }

  // Those that hold their nodes the farthest from where the lengths would put them come first.
  std::vector<const PeakedNode*> by_strain(std::span<const double> ages,
                                           std::span<const double> clock_like) const {
    return sorted_by([&](const PeakedNode& calibration) {
      return std::abs(std::log(clock_like[node(calibration)] / ages[node(calibration)]));
    });
  }

  void make_room_below(int v, std::map<int, double>& wanted) const {
    std::erase_if(wanted, [&, top = wanted.at(v)](const auto& other) {
      return other.first != v && dating_.tree().contains(v, other.first) && other.second >= top;
    });
  }

  // A relaxed clock's lengths are near the data's. A strict clock's may have been forced far away.
  std::vector<double> lengths_of_data(State& state) const {
    const Tree& tree = dating_.tree();
    const std::vector<double> evidence =
        dating_.relaxed == nullptr ? measure_evidence(dating_, state) : std::vector<double>();
    std::vector<double> lengths(tree.root());
    for (int v = 0; v < tree.root(); ++v) {
      if (dated_.is_ancestor(state, v)) continue;
      for (int g = 0; g < dating_.group_count(); ++g)
        lengths[v] += std::exp(dating_.relaxed->log_length(state, g, v));
      if (evidence.empty()) continue;
      const double now = std::log(dating_.clock->length(state, 0, v));
      lengths[v] = std::exp(evidence_at(evidence, tree, 0, v).best_log_length(now, now));
    }
    return lengths;
  }

  // In proportion to each node's mean distance from its tips, with the root where it is.
  std::vector<double> clock_like_ages(State& state) const {
    const Tree& tree = dating_.tree();
    std::vector<double> heights = mean_heights(tree, lengths_of_data(state));
    const double scale = age(state, tree.root()) / heights.back();
    for (double& height : heights) height *= scale;
    return heights;
  }

  // By node: the ages that the hard bounds and the fossils allow it, apart from its parent's.
  std::vector<std::array<double, 2>> ranges(const State& state) const {
    const Tree& tree = dating_.tree();
    std::vector<std::array<double, 2>> found(tree.node_count());
    for (int v = 0; v <= tree.root(); ++v) {
      const bool stays = tree.is_tip(v) || dated_.ancestor_at(state, v) != kNoNode;
      found[v] = stays ? std::array{age(state, v), age(state, v)} : prior_.bounds(v);
    }
    if (const FreeTopology* topology = dating_.free_topology()) {
      for (const auto& [below, calibrations] : topology->stems) {
        auto& [low, high] = found[tree.parent(below)];
        for (const Calibration& c : calibrations) {
          low = std::max(low, c.lower());
          high = std::min(high, c.upper());
        }
      }
    }
    for (const int v : tree.internal_nodes())
      found[v][0] = std::max({found[v][0], found[tree.left(v)][0], found[tree.right(v)][0]});
    return found;
  }

  // Valid ages, as near as may be to those wanted. Other nodes are scaled with their parents.
  std::vector<double> reshape(const State& state, std::vector<double> ages,
                              std::map<int, double> wanted) const {
    constexpr double kMargin = 0.03;
    const Tree& tree = dating_.tree();
    for (const int v : tree.internal_nodes()) {
      if (v == tree.root() || !wanted.contains(v)) continue;
      const int parent = tree.parent(v);
      const double above = wanted.contains(parent) ? wanted[parent] : ages[parent];
      if (above <= wanted[v]) wanted[parent] = wanted[v] * (1 + kMargin);
    }
    const std::vector<std::array<double, 2>> allowed = ranges(state);
    std::vector<double> factors(tree.node_count(), 1);
    for (const int v : std::views::reverse(tree.internal_nodes())) {
      auto [low, high] = allowed[v];
      if (v != tree.root()) high = std::min(high, ages[tree.parent(v)]);
      double target = wanted.contains(v) ? wanted[v] : ages[v] * factors[v];
      if (target >= high) target = high - kMargin * (high - low);
      if (target <= low) target = low + kMargin * std::min(low, high - low);
      for (const int child : tree.children(v)) factors[child] = target / ages[v];
      ages[v] = target;
    }
    const AgeConstraints* constraints = dated_.constraints();
    if (constraints == nullptr) return ages;
    std::vector<double> repaired = ages;
    constraints->repair(repaired);
    // What it knows of other nodes holds only for the first topology.
    for (const int v : tree.internal_nodes()) {
      if (dating_.free_topology() == nullptr || constraints->is_constrained(v))
        ages[v] = repaired[v];
    }
    return ages;
  }

  // The rates follow, so that the start is not thrown out of a narrow peak before they can adjust.
  void move_to(State& state, std::span<const double> ages, bool keeps_rates) const {
    const RelaxedClock* relaxed = dating_.relaxed;
    std::vector<std::vector<double>> log_rates(keeps_rates && relaxed ? relaxed->group_count() : 0);
    for (int g = 0; g < std::ssize(log_rates); ++g) log_rates[g] = relaxed->log_rates(state, g);
    const double depth = coordinates_.log_depth(state);
    for (int v = dating_.tree().tip_count(); v < std::ssize(ages); ++v)
      dated_.set_age(state, v, ages[v]);
    const double jump = coordinates_.log_depth(state) - depth;
    for (const Parameter* rate : prior_.free_rates_per_time())
      scale_if_allowed(state, *rate, -jump);
    if (dating_.clock == nullptr) return;
    const double rate = dating_.clock->rate().mean(state);
    dating_.clock->rescale_time(state, jump);
    if (dating_.clock->rate().log_density(state) == -kInfinity)
      dating_.clock->rescale_time(state, -jump);
    if (!log_rates.empty())
      try_rates(state, std::move(log_rates), std::log(dating_.clock->rate().mean(state) / rate));
    if (relaxed != nullptr && relaxed->variance().spec().is_free()) fit_variance(state, *relaxed);
  }

  // Strong data allow no peak at lengths other than their own, and the way back would be long.
  void try_rates(State& state, std::vector<std::vector<double>> log_rates, double rise) const {
    constexpr double kGreatestLossPerBranch = 20;
    const auto log_likelihood = [&] {
      double sum = 0;
      for (PartitionLikelihood* partition : dating_.partitions) sum += partition->refresh(state);
      return sum;
    };
    const double before = log_likelihood();
    state.commit();
    for (int g = 0; g < std::ssize(log_rates); ++g) {
      for (double& log_rate : log_rates[g]) log_rate += rise;
      dating_.relaxed->set_log_rates(state, g, log_rates[g]);
    }
    const double branches = dating_.group_count() * dating_.tree().root();
    if (!(before - log_likelihood() < kGreatestLossPerBranch * branches)) state.rollback();
  }

  static void scale_if_allowed(State& state, const Parameter& parameter, double log_factor) {
    parameter.scale(state, log_factor);
    if (parameter.log_density(state) == -kInfinity) parameter.scale(state, -log_factor);
  }

  static void fit_variance(State& state, const RelaxedClock& clock) {
    constexpr int kMostSteps = 10;
    const auto density = [&] {
      return clock.log_density(state) + clock.variance().log_density(state);
    };
    for (const double step : {0.7, -0.7}) {
      double best = density();
      for (int i = 0; i < kMostSteps; ++i) {
        clock.variance().scale(state, step);
        if (const double now = density(); std::exchange(best, now) < now) continue;
        clock.variance().scale(state, -step);
        break;
      }
    }
  }

  DatingModel dating_;
  const TreePrior& prior_;
  const TimeTree& dated_;
  DatingCoordinates coordinates_;
  std::vector<int> landmarks_;
  std::vector<PeakedNode> written_;
  std::vector<const Parameter*> rates_in_tow_;
};

}  // namespace

std::unique_ptr<Move> peak_crossing(Model& model) {
  const DatingModel dating(model);
  if (dating.ages_follow_prior || dating.ages_follow_sampled_prior) return nullptr;
  auto landscape = std::make_unique<DatingLandscape>(model);
  if (landscape->landmarks().empty()) return nullptr;
  return std::make_unique<PeakCrossing>(model, std::move(landscape));
}

}  // namespace stemcrown::moves
