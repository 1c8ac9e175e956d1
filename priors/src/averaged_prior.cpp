#include "stemcrown/priors/averaged_prior.hpp"

#include <atomic>
#include <bit>
#include <numeric>

#include "stemcrown/core/marginals.hpp"
#include "stemcrown/core/parallel.hpp"

namespace stemcrown {
namespace {

// Well below the error of the average itself.
constexpr double kPointTolerance = 1e-4;

// The estimate of the error is itself uncertain, so it must be well under the limit: the further,
// the less the work so far has cost.
double wanted_error(double work, double spare_work) {
  constexpr double kModestWork = 2.5e5;
  if (work < spare_work) return 1e-5;
  return AveragedPrior::kMostError / (work < kModestWork ? 4 : 2);
}

// Whether the subtree of v holds any of the increasing `nodes`.
bool leads_to(const Tree& tree, int v, std::span<const int> nodes) {
  const auto holds_any = [&](int first, int last) {
    const auto found = std::ranges::lower_bound(nodes, first);
    return found != nodes.end() && *found <= last;
  };
  return holds_any(tree.first_tip(v), tree.first_tip(v) + tree.tips_below(v) - 1) ||
         (!tree.is_tip(v) && holds_any(tree.first_internal(v), v));
}

// Calls `visit` with a place in `nodes`, and that node's distribution under each of the priors.
void visit_nodes(std::span<const ExactPrior* const> priors, std::span<const int> nodes, int threads,
                 const std::function<void(std::size_t, std::span<const AgeDistribution>)>& visit) {
  const Tree& tree = priors[0]->calibrated().tree();
  for_each_marginals(
      priors, [&](int v) { return leads_to(tree, v, nodes); }, threads,
      [&](int v, std::span<const AgeDistribution> marginals) {
        const auto found = std::ranges::lower_bound(nodes, v);
        if (found != nodes.end() && *found == v) visit(found - nodes.begin(), marginals);
      });
}

}  // namespace

// The running averages of some nodes' distributions. Each quarter of the points is a rule of its
// own, and the error is estimated from how the quarters disagree.
class AveragedPrior::Sums {
 public:
  static constexpr int kQuarters = 4;

  // In more than two dimensions a lattice may do no better than random points.
  Sums(std::span<const int> nodes, std::size_t dimensions)
      : nodes_(nodes.begin(), nodes.end()), sums_(nodes.size()), gain_(dimensions > 2 ? 1 : 2) {}

  std::size_t node_count() const { return nodes_.size(); }

  void add(std::span<const ExactPrior* const> priors, std::vector<double> log_weights,
           int threads) {
    const double log_added =
        std::accumulate(log_weights.begin(), log_weights.end(), -kInfinity, log_add);
    std::vector<double> weights = std::move(log_weights);
    for (double& weight : weights) weight = std::exp(weight - log_added);
    log_totals_[quarter_] = log_add(log_totals_[quarter_], log_added);
    const double of_quarter = std::exp(log_added - log_totals_[quarter_]);
    const double of_all = std::exp(log_added - log_total());
    visit_nodes(priors, nodes_, threads, [&](std::size_t place, auto marginals) {
      NodeSum& sum = sums_[place];
      AgeDistribution added = AgeDistribution::mix(marginals, weights);
      for (int i = 0; i < kProbes && !sum.average; ++i) {
        sum.ages[i] = added.quantile((i + 0.5) / kProbes);
      }
      Statistics& statistics = sum.quarters[quarter_];
      for (int i = 0; i <= kMean; ++i) {
        const double value = i < kProbes ? added.cdf(sum.ages[i])
                             : i < kMean ? added.ancestor_probability()
                                         : added.mean();
        statistics[i] = std::lerp(statistics[i], value, of_quarter);
      }
      sum.average =
          sum.average ? AgeDistribution::mix(std::array{std::move(*sum.average), std::move(added)},
                                             std::array{1 - of_all, of_all})
                      : std::move(added);
    });
  }

  void end_quarter() { ++quarter_; }
  bool is_complete() const { return quarter_ == kQuarters; }

  // The points so far become the first half of a rule of twice the size.
  void make_room() {
    for (std::size_t half = 0; half < 2; ++half) {
      const double log_half = log_add(log_totals_[2 * half], log_totals_[2 * half + 1]);
      const double later =
          log_half > -kInfinity ? std::exp(log_totals_[2 * half + 1] - log_half) : 0;
      for (NodeSum& sum : sums_) {
        for (int i = 0; i <= kMean; ++i) {
          sum.quarters[half][i] =
              std::lerp(sum.quarters[2 * half][i], sum.quarters[2 * half + 1][i], later);
        }
      }
      log_totals_[half] = log_half;
    }
    log_totals_[2] = log_totals_[3] = -kInfinity;
    quarter_ = 2;
  }

  Accuracy accuracy() const {
    Accuracy worst;
    for (const NodeSum& sum : sums_) worst.include(accuracy_of(sum));
    return worst;
  }

  // Visits the nodes whose error is at most `allowed`, and drops them. Returns their accuracy.
  Accuracy finish(double allowed, int threads, const Visitor& visit) {
    Accuracy accuracy;
    std::vector<std::size_t> finished;
    for (std::size_t place = 0; place < sums_.size(); ++place) {
      const Accuracy found = accuracy_of(sums_[place]);
      if (found.error() > allowed) continue;
      accuracy.include(found);
      finished.push_back(place);
    }
    parallel_for(static_cast<int>(finished.size()), threads, [&](int i) {
      const std::size_t place = finished[i];
      visit(std::exchange(nodes_[place], kNoNode), *std::exchange(sums_[place].average, {}));
    });
    std::erase(nodes_, kNoNode);
    std::erase_if(sums_, [](const NodeSum& sum) { return !sum.average; });
    return accuracy;
  }

 private:
  static constexpr int kProbes = 24;
  // The distribution function at each of a node's probing ages, a fossil's probability of being an
  // ancestor, and then the mean.
  static constexpr int kMean = kProbes + 1;
  using Statistics = std::array<double, kMean + 1>;

  struct NodeSum {
    std::optional<AgeDistribution> average;
    std::array<double, kProbes> ages{};
    std::array<Statistics, kQuarters> quarters{};
  };

  double log_total() const {
    return std::accumulate(log_totals_.begin(), log_totals_.end(), -kInfinity, log_add);
  }

  Accuracy accuracy_of(const NodeSum& sum) const {
    std::array<double, kQuarters> shares{};
    const double log_all = log_total();
    for (int q = 0; q < kQuarters; ++q) shares[q] = std::exp(log_totals_[q] - log_all);
    Accuracy accuracy;
    for (int i = 0; i <= kMean; ++i) {
      double whole = 0;
      for (int q = 0; q < kQuarters; ++q) whole += shares[q] * sum.quarters[q][i];
      const auto off = [&](int q) { return shares[q] * (sum.quarters[q][i] - whole); };
      // The error of half the points. It can be small by chance, so that of a quarter counts too.
      const double error = std::max(2 * std::abs(off(0) + off(1)),
                                    std::hypot(off(0) - off(1), off(2) - off(3)) / gain_);
      if (i < kMean) {
        accuracy.cdf_error = std::max(accuracy.cdf_error, error);
      } else if (whole > 0) {
        accuracy.mean_error = error / whole;
      }
    }
    return accuracy;
  }

  std::vector<int> nodes_;
  std::vector<NodeSum> sums_;
  double gain_;  // The least by which one more doubling divides the error.
  std::array<double, kQuarters> log_totals_{-kInfinity, -kInfinity, -kInfinity, -kInfinity};
  int quarter_ = 0;
};

void AveragedPrior::Accuracy::include(const Accuracy& other) {
  points = std::max(points, other.points);
  mean_error = std::max(mean_error, other.mean_error);
  cdf_error = std::max(cdf_error, other.cdf_error);
}

AveragedPrior::AveragedPrior(const TreePriorSpec& spec, Options options)
    : spec_(spec), options_(std::move(options)), quadrature_(spec.rates) {
  const std::size_t dimensions = spec.rates.free_entries().size();
  if (dimensions == 0) {
    exact_.emplace(calibrated(), central_model());
    return;
  }
  pieces_ = static_cast<double>(at(quadrature_.centre()).piece_count());
  if (spec.construction != Construction::kJoint) return;
  // Many calibrations make each point dear, and also make the target close to normal.
  constexpr double kManyPieces = 2000;
  const auto tilt = [&](std::span<const double> rates) {
    options_.pulse();
    return log_tilt(at(rates));
  };
  quadrature_.adapt(tilt, calibrated().time_scale(),
                    pieces_ > kManyPieces && dimensions <= 2 ? 32 : 128, options_.threads);
}

ExactPrior AveragedPrior::at(std::span<const double> rates) const {
  return {calibrated(), spec_.rates.make(rates), kPointTolerance};
}

std::shared_ptr<const Diversification> AveragedPrior::central_model() const {
  return spec_.rates.make(quadrature_.centre());
}

std::vector<std::shared_ptr<const Diversification>> AveragedPrior::varied_models() const {
  constexpr int kCount = 16;
  const double log_light = largest_log_weight_ - 3;
  std::vector<std::shared_ptr<const Diversification>> models;
  for (int k = 0; k < kCount && !exact_; ++k) {
    const RateQuadrature::Point point = quadrature_.point(k);
    const double tilt = spec_.construction == Construction::kJoint ? log_tilt(at(point.rates)) : 0;
    if (point.log_weight + tilt > log_light) models.push_back(spec_.rates.make(point.rates));
  }
  return models;
}

double AveragedPrior::log_tilt(const ExactPrior& prior) const {
  if (spec_.construction == Construction::kConditioned) return 0;
  return prior.log_integral() + joint_normaliser(calibrated(), prior.model());
}

void AveragedPrior::add_points(int first, int count, Sums& sums) {
  // Of the heaviest point, the share below which a point cannot matter.
  const double log_negligible = std::log(1e-7);
  std::vector<std::optional<ExactPrior>> priors(count);
  std::vector<double> log_weights(count);
  parallel_for(count, options_.threads, [&](int k) {
    const RateQuadrature::Point point = quadrature_.point(first + k);
    log_weights[k] = point.log_weight + log_tilt(priors[k].emplace(at(point.rates)));
  });
  const double largest = std::ranges::max(log_weights);
  largest_log_weight_ = std::max(largest_log_weight_, largest);
  std::vector<const ExactPrior*> kept;
  std::vector<double> kept_log_weights;
  for (int k = 0; k < count; ++k) {
    if (log_weights[k] < largest + log_negligible) continue;
    kept.push_back(&*priors[k]);
    kept_log_weights.push_back(log_weights[k]);
  }
  sums.add(kept, std::move(kept_log_weights), options_.threads);
}

// How far the work is, in points.
struct AveragedPrior::Schedule {
  std::int64_t parts_left;  // Of the nodes, with this one.
  std::int64_t before = 0;  // In earlier parts.
  int done = 0;             // In this one.
  int expected = 256;       // Of each.
  bool can_end = false;
};

// False if it was cancelled.
bool AveragedPrior::complete_rule(int points, Sums& sums, Schedule& schedule) {
  constexpr double kPiecesInMemory = 2e5;
  const int batch =
      std::bit_floor(static_cast<unsigned>(std::clamp(kPiecesInMemory / pieces_, 16.0, 128.0)));
  int& done = schedule.done;
  for (; !sums.is_complete(); sums.end_quarter()) {
    for (const int end = done + points / Sums::kQuarters; done < end;) {
      if (schedule.can_end && options_.cancelled()) return false;
      options_.pulse({"values of the tree prior's rates", schedule.before + done,
                      schedule.before + schedule.parts_left * std::max(points, schedule.expected)});
      const int count = std::min(batch, end - done);
      add_points(done, count, sums);
      done += count;
    }
  }
  return true;
}

AveragedPrior::Accuracy AveragedPrior::average(std::span<const int> nodes, const Visitor& visit,
                                               Schedule& schedule) {
  constexpr unsigned kFirstPoints = 64;
  constexpr int kMostPoints = 1 << 16;
  const unsigned least = Sums::kQuarters * quadrature_.least_points();
  auto points = static_cast<int>(options_.points > 0
                                     ? std::bit_ceil(std::max<unsigned>(options_.points, least))
                                     : std::max(kFirstPoints, 4 * least));
  const double work_per_point = pieces_ + 10 * static_cast<double>(nodes.size());
  Sums sums(nodes, spec_.rates.free_entries().size());
  Accuracy accuracy;
  Accuracy of_last_rule;
  for (; sums.node_count() > 0; points *= 2) {
    if (!complete_rule(points, sums, schedule)) {
      sums.finish(kInfinity, options_.threads, visit);
      accuracy.include(of_last_rule);
      break;
    }
    of_last_rule = sums.accuracy();
    const double error = of_last_rule.error();
    const double wanted = wanted_error(points * work_per_point, options_.spare_work);
    const bool is_last = options_.points > 0 || error <= wanted || points >= kMostPoints;
    // One node's estimate is small by chance more often than the greatest of many.
    accuracy.include(sums.finish(is_last ? kInfinity : wanted / 3, options_.threads, visit));
    accuracy.points = points;
    sums.make_room();
    // The error falls about as the points rise.
    const double needed = std::clamp<double>(points * error / wanted, points, kMostPoints);
    schedule.expected = static_cast<int>(std::bit_ceil(static_cast<unsigned>(needed)));
    schedule.can_end = schedule.parts_left == 1;
  }
  schedule.before += std::exchange(schedule.done, 0);
  --schedule.parts_left;
  return accuracy;
}

AveragedPrior::Accuracy AveragedPrior::for_each_marginal(std::span<const int> nodes,
                                                         const Visitor& visit) {
  Accuracy accuracy;
  if (exact_) {
    std::atomic<std::int64_t> done = 0;
    visit_nodes(std::array{exact()}, nodes, options_.threads,
                [&](std::size_t place, auto marginals) {
                  options_.pulse({"nodes", done++, std::ssize(nodes)});
                  visit(nodes[place], marginals[0]);
                });
    return accuracy;
  }
  // Each node's average takes some kilobytes, so a large tree is done in parts.
  constexpr std::size_t kMostNodes = 10'000;
  Schedule schedule{static_cast<std::int64_t>((nodes.size() + kMostNodes - 1) / kMostNodes)};
  if (options_.points > 0) schedule.expected = options_.points;
  for (std::size_t first = 0; first < nodes.size(); first += kMostNodes) {
    accuracy.include(
        average(nodes.subspan(first, std::min(kMostNodes, nodes.size() - first)), visit, schedule));
  }
  return accuracy;
}

std::vector<double> AveragedPrior::draw(Rng& rng) const {
  if (exact_) return exact_->draw(rng);
  if (spec_.construction == Construction::kConditioned) {
    std::vector<double> rates;
    rates.reserve(spec_.rates.entries.size());
    for (const auto& entry : spec_.rates.entries)
      rates.push_back(entry.spec.quantile(draw_uniform(rng)));
    return at(rates).draw(rng);
  }
  const double log_envelope = largest_log_weight_ + 0.5;
  for (;;) {
    const RateQuadrature::Point proposed = quadrature_.draw(rng);
    const ExactPrior prior = at(proposed.rates);
    if (log_envelope - proposed.log_weight - log_tilt(prior) < draw_exponential(rng))
      return prior.draw(rng);
  }
}

}  // namespace stemcrown
